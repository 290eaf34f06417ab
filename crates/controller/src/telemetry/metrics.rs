//! What `/metrics` shows. Gauges are read at scrape time, so none goes stale.

use std::{
    collections::BTreeMap,
    mem,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use http::StatusCode;
use parking_lot::Mutex;
use prometheus::{
    Histogram, HistogramOpts, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry, TextEncoder,
    core::Collector,
};

use super::series::{Gather, PREFIX};

pub(crate) struct Metrics {
    registry: Registry,
    reconciles: IntCounterVec,
    reconcile_duration: Histogram,
    requests: IntCounterVec,
    watch_healthy: IntGaugeVec,
    leader: IntGauge,
    /// Each watch's resource and health.
    watches: Mutex<Vec<(String, Weak<AtomicBool>)>>,
    tables: Mutex<Vec<Arc<dyn Gather>>>,
}

/// One watch's part in `watch_healthy`, which lasts until it is dropped.
pub(crate) struct WatchGauge(Arc<AtomicBool>);

impl Metrics {
    pub(crate) fn count_request(&self, verb: &str, resource: &str, code: Option<StatusCode>) {
        let code = code.as_ref().map_or("error", StatusCode::as_str);
        self.requests.with_label_values(&[verb, resource, code]).inc();
    }

    pub(crate) fn count_reconcile(&self, ready: bool, took: Duration) {
        self.reconciles.with_label_values(&[if ready { "success" } else { "error" }]).inc();
        self.reconcile_duration.observe(took.as_secs_f64());
    }

    pub(crate) fn set_leader(&self, leading: bool) {
        self.leader.set(leading.into());
    }

    /// The watch starts as unhealthy.
    pub(crate) fn add_watch(&self, resource: &str) -> WatchGauge {
        let healthy = Arc::default();
        let mut watches = self.watches.lock();
        watches.retain(|(_, healthy)| healthy.strong_count() > 0);
        watches.push((resource.into(), Arc::downgrade(&healthy)));
        WatchGauge(healthy)
    }

    pub(crate) fn add_table(&self, table: Arc<dyn Gather>) {
        self.tables.lock().push(table);
    }

    /// The text format, a part of a family at a time: all scalers' series together take megabytes.
    pub(super) fn render(&self) -> impl Iterator<Item = prometheus::Result<String>> + use<> {
        self.refresh_watch_health();
        // An object's row outlasts the term for as long as its request is under way.
        let tables: Vec<_> = match self.leader.get() {
            0 => Vec::new(),
            _ => self.tables.lock().iter().map(|table| table.gather()).collect(),
        };
        let families = self.registry.gather().into_iter().chain(tables.into_iter().flatten());
        let mut last_name = String::new();
        families.map(move |family| {
            let goes_on = mem::replace(&mut last_name, family.name().into()) == family.name();
            let text = TextEncoder::new().encode_to_string(&[family])?;
            // Only the first part may have the lines `# HELP` and `# TYPE`.
            Ok(text.split_inclusive('\n').filter(|it| !goes_on || !it.starts_with('#')).collect())
        })
    }

    /// A resource is healthy if all its watches are.
    fn refresh_watch_health(&self) {
        let watches = self.watches.lock();
        let mut by_resource = BTreeMap::new();
        for (resource, healthy) in watches.iter() {
            if let Some(healthy) = healthy.upgrade() {
                *by_resource.entry(resource).or_insert(true) &= healthy.load(Relaxed);
            }
        }
        self.watch_healthy.reset();
        for (resource, healthy) in by_resource {
            self.watch_healthy.with_label_values(&[resource]).set(healthy.into());
        }
    }

    fn register() -> prometheus::Result<Self> {
        let opts = |name, help| Opts::new(name, help).namespace(PREFIX);
        let build_info = IntGauge::with_opts(
            opts("build_info", "1, labelled with the operator's version.")
                .const_label("version", env!("CARGO_PKG_VERSION")),
        )?;
        build_info.set(1);
        let duration =
            opts("reconcile_duration_seconds", "From waking an object to its last write.");
        let buckets = vec![0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0];

        let metrics = Self {
            registry: Registry::new(),
            reconciles: IntCounterVec::new(
                opts("reconciles_total", "Reconciles, by whether they left the object Ready."),
                &["result"],
            )?,
            reconcile_duration: Histogram::with_opts(
                HistogramOpts::from(duration).buckets(buckets),
            )?,
            requests: IntCounterVec::new(
                opts("api_requests_total", "Requests to the API server."),
                &["verb", "resource", "code"],
            )?,
            watch_healthy: IntGaugeVec::new(
                opts("watch_healthy", "1 if the watch is up to date."),
                &["resource"],
            )?,
            leader: IntGauge::with_opts(opts("leader", "1 if this process may write."))?,
            watches: Mutex::default(),
            tables: Mutex::default(),
        };
        for result in ["success", "error"] {
            metrics.reconciles.with_label_values(&[result]);
        }
        let collectors: Vec<Box<dyn Collector>> = vec![
            Box::new(build_info),
            Box::new(metrics.reconciles.clone()),
            Box::new(metrics.reconcile_duration.clone()),
            Box::new(metrics.requests.clone()),
            Box::new(metrics.watch_healthy.clone()),
            Box::new(metrics.leader.clone()),
            #[cfg(target_os = "linux")]
            Box::new(prometheus::process_collector::ProcessCollector::for_self()),
        ];
        collectors.into_iter().try_for_each(|collector| metrics.registry.register(collector))?;
        Ok(metrics)
    }
}

impl Default for Metrics {
    fn default() -> Self {
        Self::register().expect("names, labels and buckets are constants")
    }
}

impl WatchGauge {
    pub(crate) fn set(&self, healthy: bool) {
        self.0.store(healthy, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::{super::series::Table, *};

    #[test]
    fn a_family_of_many_objects_is_described_once_and_lacks_none() {
        let table = Table::<f64>::new(
            ["ns", "name"],
            &[
                ("test_all", "Help.", |&number, emit| emit(&[], Some(number))),
                ("test_late", "Help.", |&number, emit| emit(&[], (number > 98.0).then_some(1.0))),
            ],
        );
        let insert = |number: u8| table.insert("a", &format!("{number:02}"), number.into());
        let (_rows, metrics): (Vec<_>, _) = ((0..100).map(insert).collect(), Metrics::default());
        metrics.add_table(table);
        metrics.set_leader(true);
        let text = metrics.render().collect::<Result<String, _>>().unwrap();
        let lines = |start: &str| text.lines().filter(|line| line.starts_with(start)).count();
        for (name, samples) in [("all", 100), ("late", 1)] {
            let starts = ["# HELP ", "# TYPE ", ""].map(|it| format!("{it}{PREFIX}_test_{name}"));
            assert_eq!(starts.map(|start| lines(&start)), [1, 1, samples]);
        }
    }
}
