//! A stand-in for every node's kubelet. It tells the API server what a kubelet would, and runs no container.

mod container;
mod duties;
mod pod;
mod resources;
mod sync;
mod worker;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{Client, PATIENCE, Workload, must};
pub(crate) use worker::SILENT;
use worker::{Change, News, Worker};

const RETRY_INTERVAL: Duration = Duration::from_millis(250);

/// Dropping it ends its threads.
pub(crate) struct Kubelets {
    stopped: Arc<AtomicBool>,
    news: Sender<News>,
}

impl Kubelets {
    pub(crate) fn start(client: Client, lease_renewal: Option<Duration>) -> Self {
        let stopped = Arc::new(AtomicBool::new(false));
        let (news, inbox) = mpsc::channel();
        for (path, about) in
            [("/api/v1/nodes", News::Node as fn(_) -> _), ("/api/v1/pods", News::Pod)]
        {
            let (client, news) = (client.clone(), news.clone());
            repeat_until(&stopped, move || {
                // A test may stop the API server for a while.
                if follow(&client, path, |change| Ok(news.send(about(change))?)).is_err() {
                    thread::sleep(RETRY_INTERVAL);
                }
            });
        }
        let mut worker = Worker::new(client, lease_renewal);
        repeat_until(&stopped, move || {
            let first = inbox.recv_timeout(RETRY_INTERVAL);
            first.into_iter().chain(inbox.try_iter()).for_each(|news| worker.note(news));
            worker.work();
        });
        Self { stopped, news }
    }

    #[track_caller]
    pub(crate) fn set_memory_use(&self, workload: &Workload, container: &str, bytes: i128) {
        let (workload, container) = (workload.clone(), container.into());
        must(self.news.send(News::MemoryUse { workload, container, bytes }));
    }
}

impl Drop for Kubelets {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::Relaxed);
    }
}

fn repeat_until(stopped: &Arc<AtomicBool>, mut step: impl FnMut() + Send + 'static) {
    let stopped = stopped.clone();
    thread::spawn(move || {
        while !stopped.load(Ordering::Relaxed) {
            step();
        }
    });
}

/// Lists, then watches until the watch fails.
fn follow(client: &Client, path: &str, tell: impl Fn(Change) -> Result<()>) -> Result<()> {
    let mut list: Value = serde_json::from_str(&client.try_get(path)?.body)?;
    let mut version = resource_version(&list)?;
    tell(Change::Listed(serde_json::from_value(list["items"].take())?))?;
    // The server ends each watch before the client's own timeout would.
    let seconds = PATIENCE.as_secs() / 2;
    loop {
        let watch = format!("{path}?watch=true&timeoutSeconds={seconds}&resourceVersion={version}");
        for event in client.try_watch(&watch)? {
            let mut event = event?;
            let object = event["object"].take();
            version = resource_version(&object)?;
            let change = if event["type"] == "DELETED" { Change::Deleted } else { Change::Seen };
            tell(change(object))?;
        }
    }
}

/// A `Status`, which reports a failure, has none.
fn resource_version(object: &Value) -> Result<String> {
    Ok(object["metadata"]["resourceVersion"].as_str().context("the request failed")?.into())
}
