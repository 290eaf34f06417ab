//! Direct JSON calls to the API server, far quicker than starting kubectl.

mod crds;
mod nodes;
mod pods;
mod rbac;
mod scalers;
mod workloads;

use std::fs;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use ureq::tls::{Certificate, RootCerts};
use ureq::{Agent, http};

use crate::http::loopback_agent;
use crate::kubeconfig::Kubeconfig;
use crate::{Response, must};

pub use nodes::Node;
pub(crate) use nodes::conditions as node_conditions;
pub use pods::{Pod, PodState};
pub use rbac::Permission;
pub use scalers::{Condition, Scaler};
pub use workloads::{Kind, Workload};

/// One user's connection to a cluster, for any number of threads. A path is such as `/api/v1/nodes?limit=1`.
#[derive(Clone)]
pub struct Client {
    agent: Agent,
    origin: String,
    authorization: String,
}

impl Client {
    pub(crate) fn new(config: &Kubeconfig) -> Result<Self> {
        let certificate = Certificate::from_pem(&fs::read(&config.certificate)?)?;
        Ok(Self {
            agent: loopback_agent(RootCerts::new_with_certs(&[certificate])),
            origin: format!("https://{}", config.server),
            authorization: format!("Bearer {}", config.token),
        })
    }

    /// Connects as a kubeconfig says. Any that a testbed did not write is refused.
    pub fn from_kubeconfig(path: &Path) -> Result<Self> {
        Self::new(&Kubeconfig::read(path)?)
    }

    /// Gets an object or a list.
    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.request("GET", path, &Value::Null)
    }

    /// Posts an object to the collection at `path`.
    #[track_caller]
    pub fn create(&self, path: &str, object: &Value) -> Value {
        self.request("POST", path, object)
    }

    /// Asserts that a strict dry run accepts the object, or refuses it with the text of `refusal`.
    #[track_caller]
    pub fn assert_verdict(&self, path: &str, object: &Value, refusal: Option<&str>) {
        let path = format!("{path}?dryRun=All&fieldValidation=Strict");
        let reply = must(self.try_request("POST", &path, object));
        let said = reply.json()["message"].take();
        match refusal {
            None => assert_eq!(reply.code, 201, "{object}: {said}"),
            Some(text) => {
                assert!(said.as_str().is_some_and(|s| s.contains(text)), "{object}: {said}");
            }
        }
    }

    /// Patches an object: with a merge patch, or with a JSON Patch if `patch` is an array.
    #[track_caller]
    pub fn patch(&self, path: &str, patch: &Value) -> Value {
        self.request("PATCH", path, patch)
    }

    /// Deletes an object. It is gone on return unless it has finalizers.
    #[track_caller]
    pub fn delete(&self, path: &str) {
        // Some kinds default to orphaning, whose finalizer only a controller manager would remove.
        self.request("DELETE", path, &json!({"propagationPolicy": "Background"}));
    }

    /// Gets a path, whatever the status code. An error means that no response came.
    pub fn try_get(&self, path: &str) -> Result<Response> {
        self.try_request("GET", path, &Value::Null)
    }

    /// Sends any request, with no body if `body` is `null`. An error means that no response came.
    pub fn try_request(&self, method: &str, path: &str, body: &Value) -> Result<Response> {
        let content_type = match (method, body) {
            ("PATCH", Value::Array(_)) => "application/json-patch+json",
            ("PATCH", _) => "application/merge-patch+json",
            _ => "application/json",
        };
        self.send(method, path, content_type, body)
    }

    fn send(&self, method: &str, path: &str, content_type: &str, body: &Value) -> Result<Response> {
        let request = http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.origin))
            .header("Authorization", &self.authorization)
            .header("Content-Type", content_type);
        let response = match body {
            Value::Null => self.agent.run(request.body(())?),
            body => self.agent.run(request.body(body.to_string())?),
        };
        Response::read(response.with_context(|| format!("{method} {path}"))?)
    }

    /// The `items` of a list.
    #[track_caller]
    pub fn list(&self, path: &str) -> Vec<Value> {
        must(serde_json::from_value(self.get(path)["items"].take()))
    }

    /// The events of a watch, as they come.
    pub(crate) fn try_watch(
        &self,
        path: &str,
    ) -> Result<impl Iterator<Item = serde_json::Result<Value>>> {
        let request = self.agent.get(format!("{}{path}", self.origin));
        let body = request.header("Authorization", &self.authorization).call()?.into_body();
        Ok(serde_json::Deserializer::from_reader(BufReader::new(body.into_reader())).into_iter())
    }

    /// Creates a namespace.
    #[track_caller]
    pub fn create_namespace(&self, name: &str) {
        self.create("/api/v1/namespaces", &json!({"metadata": {"name": name}}));
    }

    /// A bearer token of a service account.
    #[track_caller]
    pub fn service_account_token(&self, namespace: &str, name: &str) -> String {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token");
        let mut reply = self.create(&path, &json!({"spec": {}}));
        must(serde_json::from_value(reply["status"]["token"].take()))
    }

    #[track_caller]
    fn request(&self, method: &str, path: &str, body: &Value) -> Value {
        accepted(method, path, self.try_request(method, path, body))
    }
}

#[track_caller]
fn accepted(method: &str, path: &str, response: Result<Response>) -> Value {
    let response = must(response);
    assert!(
        (200..300).contains(&response.code),
        "{method} {path}: {} {}",
        response.code,
        response.body
    );
    response.json()
}
