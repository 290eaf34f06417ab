//! Finding the cluster. Where kubectl works, `run` and `--live` work too, or say why not.

mod in_pod;
mod plugins;
mod tunnel;

use std::{ffi::OsString, fs, path::PathBuf, process::Command};

use serde_json::{Value, json};
use testbed::{Handling, Process, run, succeed};

use self::tunnel::Tunnel;
use crate::scene::{Account, App, BINARY, Scene, window};

/// Not loopback by its address, so proxies apply, and yet the kernel takes it for this machine.
const THIS_MACHINE: &str = "0.0.0.0";

/// A scene of two nodes and one scaler, and a user's way to reach it.
struct User<'a> {
    scene: Scene<'a>,
    app: App,
    account: Account,
    kubeconfig: Value,
    env: Vec<(&'static str, OsString)>,
}

impl<'a> User<'a> {
    fn new(scene: Scene<'a>) -> Self {
        let (app, account) = (scene.app("web", 2, window(0)), scene.account("user"));
        let kubeconfig = fs::read(scene.kubeconfig_for(&account.token, None)).expect("a file");
        let kubeconfig = serde_json::from_slice(&kubeconfig).expect("JSON");
        Self { scene, app, account, kubeconfig, env: Vec::new() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.scene.dir().join(format!("{}-{name}", self.scene.namespace))
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), contents).expect("a writable folder");
        self.path(name)
    }

    fn cluster(&mut self) -> &mut Value {
        &mut self.kubeconfig["clusters"][0]["cluster"]
    }

    fn name_the_server(&mut self, host: &str) {
        self.cluster()["server"] = json!(format!("https://{host}:{}", self.scene.address().port()));
        self.cluster()["tls-server-name"] = json!("localhost");
    }

    fn log_in_with(&mut self, credentials: Value) {
        self.kubeconfig["users"][0]["user"] = credentials;
    }

    fn set(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.env.push((name, value.into()));
    }

    fn command(&self, program: impl Into<PathBuf>) -> Command {
        let mut command = self.scene.command(program.into());
        command.env("KUBECONFIG", self.write("kubeconfig", self.kubeconfig.to_string()));
        command.env_remove("NO_PROXY").env_remove("no_proxy").env_remove("RUST_LOG");
        command.envs(self.env.iter().cloned());
        command
    }

    fn operator_command(&self) -> Command {
        let mut command = self.command(BINARY);
        command.args(["run", "--http-address", "127.0.0.1:0", "--namespace", self.scene.namespace]);
        command
    }

    fn start_operator(&self, args: &[&str]) -> Process {
        self.scene.spawn("operator", self.operator_command().args(args))
    }

    fn plan(&self) -> testbed::Output {
        let manifest = self.scene.get(&self.app.scaler.path()).to_string();
        run(self.command(BINARY).args(["plan", "--live", "-o", "json", "-f", "-"]), &manifest)
    }

    #[track_caller]
    fn await_a_reset_undone(&self) {
        self.scene.set_replicas(&self.app.target, 1, "helm");
        self.scene.await_replicas(&self.app.target, 2);
    }

    #[track_caller]
    fn assert_we_connect(&self) {
        let plan = self.plan();
        let answers: Value = serde_json::from_str(&plan.stdout).unwrap_or_default();
        assert_eq!(answers[0]["nodes"], 2, "{plan:?}");
        let _operator = self.start_operator(&[]);
        self.await_a_reset_undone();
    }

    #[track_caller]
    fn assert_all_connect(&self) {
        let mut kubectl = self.command(self.scene.programs().join("kubectl"));
        succeed(kubectl.args(["get", "--raw", "/api/v1/nodes?limit=1"]), "");
        self.assert_we_connect();
    }

    /// Both commands end at once, name the cause, and show no secret.
    #[track_caller]
    fn assert_refused(&self, cause: &str) {
        let operator = self.start_operator(&[]);
        let (status, plan) = (operator.await_exit(), self.plan());
        assert_eq!((plan.success, status.code()), (false, Some(1)));
        for message in [plan.stderr, operator.logs()] {
            assert!(message.contains(cause), "{message:?} lacks {cause:?}");
            assert!(!message.contains("hunter2"), "{message}");
        }
    }
}

#[test]
fn a_kubeconfig_list_may_name_missing_and_empty_files() {
    let mut user = User::new(Scene::new("file-list", 2));
    let files = [
        user.path("missing"),
        user.write("empty", ""),
        user.write("no-context", "current-context: ''\n"),
        PathBuf::new(),
        user.path("kubeconfig"),
    ];
    user.set("KUBECONFIG", std::env::join_paths(files).unwrap());
    user.assert_all_connect();

    user.set("KUBECONFIG", user.path("missing"));
    user.assert_refused("file-list-missing");
    user.set("KUBECONFIG", user.write("broken", "users:\n- user: {token: hunter2\n  name: a\n"));
    user.assert_refused("file-list-broken");
}

#[test]
fn a_server_that_is_no_whole_url_is_refused() {
    let mut user = User::new(Scene::new("no-scheme", 2));
    for server in [user.scene.address().to_string(), "localhost".into(), "/api".into()] {
        user.cluster()["server"] = server.into();
        user.assert_refused("must start with https://");
    }
}

#[test]
fn a_token_file_wins_over_a_token_if_it_can_be_read() {
    let mut user = User::new(Scene::new("both-tokens", 2));
    let token = user.account.token.clone();
    user.log_in_with(json!({"token": "expired", "tokenFile": user.write("token", &token)}));
    user.assert_all_connect();
    user.log_in_with(json!({"token": token, "tokenFile": user.path("missing")}));
    user.assert_all_connect();
}

#[test]
fn a_token_file_is_trimmed_and_followed() {
    let mut user = User::new(Scene::new("token-file", 2));
    let file = user.write("token", format!("{}\r\n", user.account.token));
    user.log_in_with(json!({"tokenFile": file.file_name().unwrap().to_str()}));
    user.assert_all_connect();

    user.write("token", "expired\n");
    let operator = user.start_operator(&["--timings", "watch-backoff=1s"]);
    operator.await_log("the credentials were refused");
    user.write("token", format!("{}\n", user.account.token));
    user.await_a_reset_undone();
    // A file that is being rewritten is empty for a moment.
    user.write("token", "");
    user.await_a_reset_undone();

    user.assert_refused("token-file-token is empty");
    user.log_in_with(json!({"token": "hunter2\nhunter2"}));
    user.assert_refused("line break");
}

#[test]
fn the_proxy_of_the_environment_is_for_other_machines_only() {
    let mut user = User::new(Scene::new("https-proxy", 2));
    let tunnel = Tunnel::start(user.scene.address());
    // With no scheme, as people often write it.
    user.set("HTTPS_PROXY", tunnel.address.to_string());
    user.assert_all_connect();
    user.name_the_server(THIS_MACHINE);
    user.set("NO_PROXY", format!("example.test, {THIS_MACHINE},"));
    user.assert_all_connect();
    assert_eq!(tunnel.connections(), 0);

    user.set("NO_PROXY", "example.test,");
    user.assert_all_connect();
    assert!(tunnel.connections() >= 3, "kubectl, plan and run each use it");
}

#[test]
fn a_socks_proxy_in_the_kubeconfig_is_always_used() {
    let mut user = User::new(Scene::new("socks", 2));
    let tunnel = Tunnel::start(user.scene.address());
    user.cluster()["proxy-url"] = json!(format!("socks5://{}", tunnel.address));
    user.set("NO_PROXY", "*");
    user.assert_all_connect();
    assert!(tunnel.connections() >= 3, "kubectl, plan and run each use it");

    user.cluster()["proxy-url"] = json!(format!("socks5://me:hunter2@{}", tunnel.address));
    user.assert_refused("SOCKS proxy with a password");
    user.cluster()["proxy-url"] = json!(format!("socks4://me:hunter2@{}", tunnel.address));
    user.assert_refused("http, https or socks5");
}

#[test]
fn a_proxy_that_is_down_is_named() {
    let mut user = User::new(Scene::new("dead-proxy", 2));
    let dead = user.scene.proxy();
    dead.cut();
    user.cluster()["proxy-url"] = json!(format!("http://me:hunter2@{}", dead.address()));
    let cause = format!("through the proxy {}", dead.address());
    let message = user.plan().stderr;
    assert!(message.contains(&cause) && !message.contains("hunter2"), "{message}");
    user.start_operator(&[]).await_log(&cause);
}

/// Some providers take each refresh token only once, so to use it would log kubectl out.
#[test]
fn an_oidc_token_is_used_and_never_refreshed() {
    let mut user = User::new(Scene::new("oidc", 2));
    let provider = user.scene.http_proxy();
    let issuer = format!("https://{}", provider.address());
    // One answer serves for discovery and for the token. A service account's token is a JWT too.
    let answer = json!({
        "token_endpoint": format!("{issuer}/token"),
        "id_token": user.account.token,
        "access_token": "unused",
    });
    provider.handle(move |_| Handling::succeed(&answer));
    let config = json!({
        "idp-issuer-url": issuer,
        "client-id": "kubernetes",
        "client-secret": "secret",
        "refresh-token": "refresh",
        // Its claims are {"exp":1}.
        "id-token": "e30.eyJleHAiOjF9.e30",
    });
    user.log_in_with(json!({"auth-provider": {"name": "oidc", "config": config}}));
    user.set("SSL_CERT_FILE", user.scene.certificate().to_owned());

    let message = user.plan().stderr;
    assert!(message.contains("kubectl auth whoami"), "{message}");
    user.start_operator(&[]).await_log("kubectl auth whoami");
    assert_eq!(provider.requests("create", "").len(), 0);

    let mut kubectl = user.command(user.scene.programs().join("kubectl"));
    succeed(kubectl.args(["auth", "whoami"]), "");
    user.kubeconfig =
        serde_saphyr::from_slice(&fs::read(user.path("kubeconfig")).unwrap()).unwrap();
    user.assert_we_connect();
    assert_eq!(provider.requests("create", "").len(), 1);
}

#[test]
fn a_version_1_client_certificate_is_named_as_the_cause() {
    let mut user = User::new(Scene::new("x509-v1", 2));
    let certificate = user.write("client.crt", include_str!("connecting/x509-v1.crt"));
    // The version is checked before the key is matched, so any key will do.
    let key = user.write("client.key", rcgen::KeyPair::generate().unwrap().serialize_pem());
    user.log_in_with(json!({"client-certificate": certificate, "client-key": key}));
    user.assert_refused("X.509 version 1");
}
