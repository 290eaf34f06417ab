//! What to ask Prometheus, over cAdvisor's and kube-state-metrics' series.
//!
//! Each query groups by the label `cluster`, so that a server that holds a fleet gives one recording
//! for each cluster. `max` comes before any sum, as a series may be scraped twice.

use std::collections::{BTreeMap, HashMap};

use jiff::{SignedDuration, Timestamp};
use proportional_scaler_api::resizer::TargetRef;
use scaling_core::fit::Reading;
use serde_json::json;

use super::{
    prometheus::{Range, Server},
    recording::{PODS, Recording, roughly},
    target,
};
use crate::{output, trace::Measure};

const DAY: i64 = 86_400;
const LONGEST_STEP: i64 = 300;
/// A day at the longest step. Prometheus allows 11,000, but holds every pod's samples for a whole page
/// in memory while it counts them.
const POINTS_PER_PAGE: i64 = DAY / LONGEST_STEP;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Flags {
    /// How many days of history to read from Prometheus, up to 400
    #[arg(long, value_name = "N", default_value = "14", value_parser = days, requires = "prometheus")]
    days: f64,
    /// Read only series with this label, as in env=prod; may be repeated. Series are told apart by
    /// the label cluster without this
    #[arg(long, value_name = "NAME=VALUE", value_parser = matcher, requires = "prometheus")]
    label: Vec<String>,
}

pub(super) struct Queries<'a> {
    workload: &'a TargetRef,
    namespace: &'a str,
    matchers: &'a [String],
    range: Range,
}

/// By the value of a label, which is empty if the series lacks it.
type ByLabel<T> = BTreeMap<String, T>;

impl<'a> Queries<'a> {
    pub(super) fn new(flags: &'a Flags, workload: &'a TargetRef, namespace: &'a str) -> Self {
        let (span, end) = ((flags.days * DAY as f64) as i64, Timestamp::now().as_second());
        let step = (span / POINTS_PER_PAGE).clamp(1, LONGEST_STEP);
        let range = Range { start: end - span / step * step, end, step };
        Self { workload, namespace, matchers: &flags.label, range }
    }

    /// One recording for each cluster that ran the container, which is chosen if there is none yet.
    pub(super) fn ask(
        &self,
        server: &Server,
        container: &mut Option<String>,
    ) -> anyhow::Result<Vec<Recording>> {
        let (container, memory) = self.memory(server, container)?;
        let mut recordings = BTreeMap::new();
        for (cluster, used) in memory {
            let source = if cluster.is_empty() {
                server.name.clone()
            } else {
                format!("{}, cluster {cluster}", server.name)
            };
            recordings.insert(
                cluster,
                Recording { source, readings: HashMap::from([(Measure::MemoryUsed, used)]) },
            );
        }
        self.check_spans(server, &mut recordings)?;

        for (measure, query) in self.others(container) {
            let mut found = match self.fetch(server, &query) {
                Ok(mut by_container) => by_container.remove("").unwrap_or_default(),
                // On a large cluster, this is the one query that can be too much for the server.
                Err(error) if matches!(measure, Measure::Input(_)) => {
                    output::advise(format!("warning: pods are left out. {error}").lines());
                    continue;
                }
                Err(error) => return Err(error),
            };
            // Two scrape jobs of one cluster need not agree on the label.
            let is_one = recordings.len() == 1 && found.len() == 1;
            for (cluster, recording) in &mut recordings {
                let is_its = |other: &String| {
                    other == cluster || is_one && (other.is_empty() || cluster.is_empty())
                };
                let Some((_, readings)) = found.extract_if(.., |other, _| is_its(other)).next()
                else {
                    self.note_lack(server, &measure, cluster, &query)?;
                    continue;
                };
                recording.readings.insert(measure.clone(), readings);
            }
        }
        Ok(recordings.into_values().collect())
    }

    /// The container, and its memory in each cluster.
    fn memory<'c>(
        &self,
        server: &Server,
        container: &'c mut Option<String>,
    ) -> anyhow::Result<(&'c str, ByLabel<Vec<Reading>>)> {
        let query = self.memory_query();
        let mut found = self.fetch(server, &query)?;
        let peak = |clusters: &ByLabel<Vec<Reading>>| {
            clusters.values().flatten().map(|used| used.amount).fold(0.0, f64::max)
        };
        let Some((largest, _)) = found.iter().max_by(|(_, a), (_, b)| peak(a).total_cmp(&peak(b)))
        else {
            let cause = format!(
                "no pod of {} in the namespace {} has any series in the last {}; check the kind, the \
                 name, -n and any --label, and that cAdvisor is scraped",
                self.workload,
                self.namespace,
                roughly(self.span()),
            );
            return Err(server.error(&cause, &query));
        };
        let names = Vec::from_iter(found.keys().map(String::as_str)).join(", ");
        if container.is_none() && found.len() > 1 {
            output::warn(format_args!(
                "of the containers {names}, this fits {largest}, which uses most memory; choose with --container"
            ));
        }
        let container = container.get_or_insert_with(|| largest.clone());
        match found.remove(container) {
            Some(memory) => Ok((container, memory)),
            None => Err(server
                .error(&format!("the pods have no container {container}, only {names}"), &query)),
        }
    }

    /// Leaves out a cluster whose history is too short, unless all are.
    fn check_spans(
        &self,
        server: &Server,
        recordings: &mut ByLabel<Recording>,
    ) -> anyhow::Result<()> {
        let (asked, step) = (self.span(), SignedDuration::from_secs(self.range.step));
        let least = SignedDuration::from_secs(DAY).min(asked / 2);
        let longest = recordings.values().map(Recording::span).max().unwrap_or_default();
        if longest + step < least {
            let cause = format!(
                "the history is too short: {} of the {} asked for, and it takes a day to see a daily \
                 peak. Wait, check Prometheus' retention, or ask for less with --days",
                roughly(longest),
                roughly(asked),
            );
            return Err(server.error(&cause, &self.memory_query()));
        }
        recordings.retain(|_, recording| {
            let (source, span) = (&recording.source, recording.span());
            let is_enough = span + step >= least;
            if span < asked * 9 / 10 {
                let (has, asked) = (roughly(span), roughly(asked));
                let left_out = if is_enough { "" } else { ", and is left out" };
                output::warn(format_args!(
                    "{source} has only {has} of the {asked} asked for{left_out}"
                ));
            }
            is_enough
        });
        Ok(())
    }

    /// Nodes cannot be done without.
    fn note_lack(
        &self,
        server: &Server,
        measure: &Measure,
        cluster: &str,
        query: &str,
    ) -> anyhow::Result<()> {
        let of =
            if cluster.is_empty() { String::new() } else { format!(" of the cluster {cluster}") };
        let lack = format!("there is no series for {}{of}", measure.name());
        match measure {
            Measure::Nodes => {
                return Err(server
                    .error(&format!("{lack}; check that kube-state-metrics is scraped"), query));
            }
            Measure::OomKills => {}
            _ => output::advise(format!("warning: {}", server.error(&lack, query)).lines()),
        }
        Ok(())
    }

    /// By container, and then by cluster.
    fn fetch(
        &self,
        server: &Server,
        query: &str,
    ) -> anyhow::Result<ByLabel<ByLabel<Vec<Reading>>>> {
        let (Range { start, end, step }, mut found) =
            (self.range, ByLabel::<ByLabel<Vec<_>>>::new());
        for start in (start..=end).step_by((POINTS_PER_PAGE * step) as usize) {
            let page = Range { start, end: end.min(start + (POINTS_PER_PAGE - 1) * step), step };
            for series in server.query(query, page)?.series {
                let label = |name| series.label(name).unwrap_or_default().to_owned();
                let clusters = found.entry(label("container")).or_default();
                clusters.entry(label("cluster")).or_default().extend(series.readings());
            }
        }
        found.values_mut().flat_map(ByLabel::values_mut).for_each(|all| all.sort_by_key(|r| r.at));
        Ok(found)
    }

    fn memory_query(&self) -> String {
        // The series without a container is the whole pod's, and POD is its sandbox.
        let used = self.of_pods("container_memory_working_set_bytes", r#"container!~"|POD""#);
        format!("max by (cluster, container) (max_over_time({used}[{}s]))", self.range.step)
    }

    fn others(&self, container: &str) -> [(Measure, String); 6] {
        let (step, container) = (self.range.step, format!("container={}", json!(container)));
        let of_container = |name| self.of_pods(name, &container);
        let by_node =
            |name, matcher| format!("max by (cluster, node) ({})", self.series(name, &[matcher]));
        let by_pod = |series: &str| format!("max by (cluster, namespace, pod) ({series})");

        let nodes = by_node("kube_node_info", r#"node!="""#);
        let cores = by_node("kube_node_status_allocatable", r#"resource="cpu""#);
        let virtual_nodes = by_node("kube_node_spec_taint", r#"key="virtual-kubelet.io/provider""#);
        let pods =
            by_pod(&self.series("kube_pod_status_phase", &[r#"phase=~"Pending|Running|Unknown""#]));
        let cpu = of_container("container_cpu_usage_seconds_total");
        let limits = self.of_pods(
            "kube_pod_container_resource_limits",
            &format!(r#"{container}, resource="memory""#),
        );
        let restarts = of_container("kube_pod_container_status_restarts_total");
        let (now, before) = (by_pod(&restarts), by_pod(&format!("{restarts} offset {step}s")));
        let reason = format!(r#"{container}, reason="OOMKilled""#);
        let killed =
            by_pod(&self.of_pods("kube_pod_container_status_last_terminated_reason", &reason));
        [
            (Measure::Nodes, format!("count by (cluster) ({nodes})")),
            (Measure::Cores, format!("sum by (cluster) ({cores} unless {virtual_nodes})")),
            (Measure::Input(PODS.into()), format!("sum by (cluster) ({pods})")),
            (
                Measure::CpuUsed,
                format!(
                    "max by (cluster) (max_over_time(rate({cpu}[5m])[{step}s:{}s]))",
                    step.min(60)
                ),
            ),
            // A container with no limit has no series for it, but has one for its restarts.
            (
                Measure::MemoryLimit,
                format!("max by (cluster) ({limits}) or max by (cluster) (0 * {restarts})"),
            ),
            (
                Measure::OomKills,
                format!("count by (cluster) ({now} > ({before} or 0 * {now}) and {killed} == 1)"),
            ),
        ]
    }

    fn of_pods(&self, name: &str, matcher: &str) -> String {
        let pods = format!(
            "namespace={}, pod=~{}",
            json!(self.namespace),
            json!(target::pods(self.workload))
        );
        self.series(name, &[&pods, matcher])
    }

    fn series(&self, name: &str, matchers: &[&str]) -> String {
        let all = matchers.iter().copied().chain(self.matchers.iter().map(String::as_str));
        format!("{name}{{{}}}", Vec::from_iter(all).join(", "))
    }

    fn span(&self) -> SignedDuration {
        SignedDuration::from_secs(self.range.end - self.range.start)
    }
}

fn days(text: &str) -> Result<f64, &'static str> {
    let days = text.parse().ok().filter(|&days| days > 0.0 && days <= 400.0);
    days.ok_or("give a number of days above 0 and up to 400, such as 14 or 0.5")
}

/// A string of JSON is one of PromQL too.
fn matcher(text: &str) -> Result<String, &'static str> {
    let is_name = |name: &str| {
        name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let pair = text.split_once('=').filter(|(name, _)| is_name(name));
    pair.map(|(name, value)| format!("{name}={}", json!(value)))
        .ok_or("give a label and its value, as in env=prod")
}
