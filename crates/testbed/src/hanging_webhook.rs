//! A fail-open webhook that never answers, so that each write waits out its timeout.

use std::net::{Ipv4Addr, TcpListener};

use serde_json::{Value, json};

use crate::webhook::CONFIGURATIONS;
use crate::{Client, eventually_eq, must};

/// Delays every write in one namespace, until it is dropped.
pub struct HangingWebhook {
    admin: Client,
    path: String,
    /// The kernel accepts the connections, and nothing reads from them.
    listener: TcpListener,
}

impl HangingWebhook {
    #[track_caller]
    pub(crate) fn start(admin: &Client, namespace: &str, seconds: u32) -> Self {
        let listener = must(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)));
        must(listener.set_nonblocking(true));
        let hook = json!({
            "name": "hanging.example.com",
            "clientConfig": {"url": format!("https://{}", must(listener.local_addr()))},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": ["*/*"], "scope": "Namespaced"}],
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "failurePolicy": "Ignore",
            "timeoutSeconds": seconds,
        });
        let name = format!("hanging-{namespace}");
        admin.create(CONFIGURATIONS, &json!({"metadata": {"name": name}, "webhooks": [hook]}));
        let path = format!("{CONFIGURATIONS}/{name}");
        let webhook = Self { admin: admin.clone(), path, listener };
        webhook.await_consulted(namespace);
        webhook
    }

    #[track_caller]
    fn await_consulted(&self, namespace: &str) {
        let path = format!("/api/v1/namespaces/{namespace}/configmaps?dryRun=All&timeout=200ms");
        let consulted = || {
            // It is meant to time out. The API server then answers 504 or, if its handler has just begun
            // to answer, drops the connection.
            _ = self.admin.try_request("POST", &path, &json!({"metadata": {"name": "probe"}}));
            self.listener.accept().is_ok()
        };
        eventually_eq("the API server's use of the webhook", consulted, true);
    }
}

impl Drop for HangingWebhook {
    fn drop(&mut self) {
        // With the listener gone it delays nothing, even if the API server is down and it stays.
        let _ = self.admin.try_request("DELETE", &self.path, &Value::Null);
    }
}
