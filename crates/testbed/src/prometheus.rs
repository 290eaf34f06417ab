//! A real Prometheus, which scrapes loopback addresses or serves a recorded past.

use std::path::Path;
use std::sync::Arc;
use std::{env, fs};

use anyhow::Result;
use serde_json::{Value, json};
use ureq::tls::RootCerts;

use crate::http::loopback_agent;
use crate::port::Port;
use crate::process::stdout_of;
use crate::sandbox::Sandbox;
use crate::{Process, Response, must};

/// A running Prometheus.
#[must_use = "dropping it kills it"]
pub struct Prometheus {
    port: Port,
    _process: Process,
}

impl Prometheus {
    /// Starts `program` with one entry of `scrape_configs`, which it scrapes twice a second.
    #[track_caller]
    pub fn start(program: &Path, scrape_config: &Value) -> Self {
        let config =
            json!({"global": {"scrape_interval": "500ms"}, "scrape_configs": [scrape_config]});
        must(Self::serve(must(Sandbox::new_in(&env::temp_dir())), program, &config))
    }

    /// Starts `program` on the samples of an OpenMetrics text, which `promtool` stores.
    #[track_caller]
    pub fn with_history(program: &Path, promtool: &Path, open_metrics: &str) -> Self {
        let sandbox = must(Sandbox::new_in(&env::temp_dir()));
        must(fs::write(sandbox.dir().join("history"), open_metrics));
        let mut store = sandbox.command(promtool);
        // promtool reads the whole text again for each block, and by default a block has two hours.
        store.args([
            "tsdb",
            "create-blocks-from",
            "--max-block-duration=2000h",
            "openmetrics",
            "history",
            "data",
        ]);
        must(stdout_of(store.current_dir(sandbox.dir()), ""));
        must(Self::serve(sandbox, program, &json!({})))
    }

    /// Its base URL.
    pub fn url(&self) -> String {
        format!("http://{}", self.port.address)
    }

    /// The samples of an instant query, which has to be valid: each with `metric` and `value`.
    #[track_caller]
    pub fn query(&self, query: &str) -> Vec<Value> {
        let url = format!("{}/api/v1/query", self.url());
        let request = loopback_agent(RootCerts::WebPki).get(url).query("query", query);
        let response = must(Response::read(must(request.call())));
        assert_eq!(response.code, 200, "{query}: {}", response.body);
        must(serde_json::from_value(response.json()["data"]["result"].take()))
    }

    /// Returns once it answers.
    fn serve(sandbox: Sandbox, program: &Path, config: &Value) -> Result<Self> {
        let port = Port::reserve()?;
        fs::write(sandbox.dir().join("prometheus.yml"), config.to_string())?;
        let mut command = sandbox.command(program);
        command
            .env_clear()
            .current_dir(sandbox.dir())
            .args(["--config.file=prometheus.yml", "--storage.tsdb.retention.time=1y"]);
        command.arg(format!("--web.listen-address={}", port.address));
        let process = Process::spawn(&Arc::new(sandbox), "prometheus", &mut command)?;
        process.await_log("Server is ready");
        Ok(Self { port, _process: process })
    }
}
