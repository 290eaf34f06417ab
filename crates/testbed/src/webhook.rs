//! An admission webhook on loopback, which refuses or holds up the writes that a test chooses.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::{fs, thread};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use crate::credentials::Credentials;
use crate::http::crypto;
use crate::{Client, Workload, eventually_eq, must};

pub(crate) const CONFIGURATIONS: &str =
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";

/// What a [`Webhook`] does with a write.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// Lets it pass.
    Allow,
    /// Refuses it with this `Status`, such as `{"code": 403, "message": "no"}`.
    Refuse(Value),
    /// Gives no answer until the write has another verdict.
    Hang,
}

/// Judges writes to `deployments/scale` in one namespace. It allows them until told otherwise, and once dropped.
pub struct Webhook(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    judge: Box<dyn Fn(&Value) -> Verdict + Send>,
    requests: Vec<Value>,
}

impl Webhook {
    #[track_caller]
    pub(crate) fn start(admin: &Client, credentials: &Credentials, namespace: &str) -> Self {
        let state = State { judge: Box::new(|_| Verdict::Allow), requests: Vec::new() };
        let webhook = Self(Arc::new(Shared { state: state.into(), changed: Condvar::new() }));
        let listener = must(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)));
        let url = format!("https://{}", must(listener.local_addr()));
        let (tls, shared) = (must(server_config(credentials)), webhook.0.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (tls, shared) = (tls.clone(), shared.clone());
                // The API server reports a failure to the client whose write it was.
                thread::spawn(move || shared.answer(tls, stream));
            }
        });

        let authority = BASE64_STANDARD.encode(must(fs::read(&credentials.certificate)));
        let hook = json!({
            "name": "webhook.example.com",
            "clientConfig": {"url": url, "caBundle": authority},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            "rules": [{"apiGroups": ["apps"], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["deployments/scale"]}],
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 30,
        });
        admin.create(CONFIGURATIONS, &json!({"metadata": {"name": namespace}, "webhooks": [hook]}));
        webhook.await_consulted(admin, &admin.create_deployment(namespace, "webhook-probe", 0));
        webhook
    }

    /// Sets the verdict on each admission request, those that hang included.
    pub fn judge(&self, judge: impl Fn(&Value) -> Verdict + Send + 'static) {
        self.0.state().judge = Box::new(judge);
        self.0.changed.notify_all();
    }

    /// The admission requests that have arrived.
    pub fn requests(&self) -> Vec<Value> {
        self.0.state().requests.clone()
    }

    #[track_caller]
    fn await_consulted(&self, admin: &Client, probe: &Workload) {
        let consulted = || {
            let path = format!("{}/scale?dryRun=All", probe.path());
            admin.patch(&path, &json!({"spec": {"replicas": 1}}));
            self.0.state().requests.pop().is_some()
        };
        eventually_eq("the API server's use of the webhook", consulted, true);
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        self.judge(|_| Verdict::Allow);
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, tls: Arc<ServerConfig>, stream: TcpStream) -> Result<()> {
        let mut stream = BufReader::new(StreamOwned::new(ServerConnection::new(tls)?, stream));
        let mut review = read_body(&mut stream)?;
        let request = review["request"].take();
        review["response"] = match self.verdict(&request) {
            Verdict::Refuse(status) => {
                json!({"uid": request["uid"], "allowed": false, "status": status})
            }
            _ => json!({"uid": request["uid"], "allowed": true}),
        };
        let body = review.to_string();
        let head = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: application/json";
        let reply = format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        stream.get_mut().write_all(reply.as_bytes())?;
        Ok(stream.get_mut().flush()?)
    }

    fn verdict(&self, request: &Value) -> Verdict {
        let mut state = self.state();
        state.requests.push(request.clone());
        let state = self.changed.wait_while(state, |state| (state.judge)(request) == Verdict::Hang);
        (state.unwrap_or_else(PoisonError::into_inner).judge)(request)
    }
}

fn read_body(stream: &mut impl BufRead) -> Result<Value> {
    let head = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length = head.filter_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok()).last();
    Ok(serde_json::from_reader(stream.take(length.context("no Content-Length")?))?)
}

pub(crate) fn server_config(credentials: &Credentials) -> Result<Arc<ServerConfig>> {
    let certificate = CertificateDer::from_pem_file(&credentials.certificate)?;
    let key = PrivateKeyDer::from_pem_file(&credentials.key)?;
    let config =
        ServerConfig::builder_with_provider(crypto()).with_safe_default_protocol_versions()?;
    Ok(Arc::new(config.with_no_client_auth().with_single_cert(vec![certificate], key)?))
}
