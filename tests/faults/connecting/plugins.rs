//! Exec plugins, which may be slow, hang or be missing.

use std::fs;

use serde_json::{Value, json};
use testbed::Proxy;

use super::User;
use crate::scene::Scene;

const API_VERSION: &str = "client.authentication.k8s.io/v1";
const IMPATIENT: [&str; 2] =
    ["--timings", "request-timeout=1s,watch-timeout=1s,backoff=1s,watch-backoff=1s,drain=1s"];
/// Counts its runs in `$1`, hangs while `$2` exists, and prints `$3`.
const PLUGIN: &str = r#"echo >> "$1"; while [ -e "$2" ]; do sleep 0.1; done; cat "$3""#;

impl User<'_> {
    fn log_in_with_plugin(&mut self, status: &Value) {
        let output = json!({"apiVersion": API_VERSION, "kind": "ExecCredential", "status": status});
        self.write("output", output.to_string());
        let [runs, hang, output] = ["runs", "hang", "output"].map(|name| self.path(name));
        self.log_in_with(json!({"exec": {
            "apiVersion": API_VERSION,
            "interactiveMode": "Never",
            "command": "sh",
            "args": ["-c", PLUGIN, "plugin", runs, hang, output],
        }}));
    }

    fn plugin_runs(&self) -> usize {
        fs::read(self.path("runs")).expect("a run of the plugin").len()
    }

    fn connect_through_proxy(&mut self) -> Proxy {
        let proxy = self.scene.proxy();
        self.cluster()["server"] = json!(format!("https://{}", proxy.address()));
        proxy
    }
}

#[test]
fn a_plugins_token_outlives_the_connections() {
    let mut user = User::new(Scene::new("token-plugin", 2));
    let status =
        json!({"token": user.account.token, "expirationTimestamp": "2999-01-01T00:00:00Z"});
    user.log_in_with_plugin(&status);
    let proxy = user.connect_through_proxy();
    user.assert_all_connect();

    let before = user.plugin_runs();
    let operator = user.start_operator(&IMPATIENT);
    user.await_a_reset_undone();
    proxy.stall();
    operator.await_log("no answer from the API server");
    proxy.heal();
    user.await_a_reset_undone();
    assert_eq!(user.plugin_runs(), before + 1);
}

#[test]
fn a_plugin_that_fails_is_named() {
    let mut user = User::new(Scene::new("bad-plugin", 2));
    let missing = user.path("missing");
    for (command, script, cause) in [
        (missing.to_str().unwrap(), "", "Ask your admin."),
        ("sh", "echo hunter2; echo session expired >&2; false", "session expired"),
        ("sh", "echo hunter2", "the plugin \"sh\" printed no ExecCredential"),
    ] {
        user.log_in_with(json!({"exec": {
            "apiVersion": API_VERSION,
            "interactiveMode": "Never",
            "command": command,
            "args": ["-c", script],
            "installHint": "Ask your admin.",
        }}));
        user.assert_refused(cause);
    }
}
