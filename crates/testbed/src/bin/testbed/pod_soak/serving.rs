//! How many pods of each workload serve, from moment to moment.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use jiff::Timestamp;
use testbed::{Client, Pod};

const INTERVAL: Duration = Duration::from_millis(400);

pub(super) struct Sample {
    pub(super) at: Timestamp,
    /// By namespace.
    pub(super) workloads: BTreeMap<String, Serving>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Serving {
    pub(super) pods: u32,
    pub(super) is_rolling_out: bool,
}

pub(super) struct Recorder {
    stop: Sender<()>,
    thread: JoinHandle<Vec<Sample>>,
}

impl Recorder {
    pub(super) fn start(client: &Client) -> Self {
        let (client, (stop, stopped)) = (client.clone(), mpsc::channel());
        let thread = thread::spawn(move || {
            let mut samples = vec![Sample::take(&client)];
            while stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                samples.push(Sample::take(&client));
            }
            samples
        });
        Self { stop, thread }
    }

    pub(super) fn finish(self) -> Vec<Sample> {
        drop(self.stop);
        self.thread.join().expect("the pods could be listed")
    }
}

impl Sample {
    pub(super) fn take(client: &Client) -> Self {
        let mut by_namespace = BTreeMap::<_, Vec<_>>::new();
        for pod in client.list("/api/v1/pods") {
            let namespace = pod["metadata"]["namespace"].as_str().unwrap_or_default().to_owned();
            by_namespace.entry(namespace).or_default().push(Pod(pod));
        }
        let workloads =
            by_namespace.into_iter().map(|(namespace, pods)| (namespace, Serving::of(&pods)));
        Self { at: Timestamp::now(), workloads: workloads.collect() }
    }

    pub(super) fn of(&self, namespace: &str) -> Serving {
        self.workloads.get(namespace).copied().unwrap_or_default()
    }
}

impl Serving {
    fn of(pods: &[Pod]) -> Self {
        let templates =
            pods.iter().map(|pod| pod.0["metadata"]["labels"]["pod-template-hash"].as_str());
        Self {
            pods: pods.iter().filter(|pod| pod.is_ready()).count() as u32,
            is_rolling_out: BTreeSet::from_iter(templates).len() > 1,
        }
    }
}
