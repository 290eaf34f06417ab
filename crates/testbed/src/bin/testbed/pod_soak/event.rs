//! What happens to the cluster.

use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;
use fastrand::Rng;
use serde_json::{Value, json};
use testbed::Cluster;

use super::app::{APPS, App, Ceiling, LONGEST_TIMER};
use super::nodes::{Nodes, ZONES};

/// Enough for every resizer to outgrow its ceiling.
const LARGE_WAVE: u32 = 160;
const BOUND: &str = "soak";

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(super) enum Event {
    /// Some nodes are tainted long before their replacements come, or the taints are taken back
    Karpenter,
    /// A new pool comes beside the old one, which is cordoned and drained
    BlueGreen,
    /// Many nodes come, and go with no warning, along with some that run pods
    SpotWave,
    /// One zone's nodes and pods are not ready for a while
    ZoneOutage,
    /// Every workload rolls out while the cuts for a smaller cluster fall due
    Rollout,
    /// The resized workloads outgrow a ResourceQuota
    Quota,
    /// The resized workloads outgrow a LimitRange
    LimitRange,
}

impl Event {
    pub(super) fn shuffled(only: &[Self], random: &mut Rng) -> Vec<Self> {
        let mut events = if only.is_empty() { Self::value_variants() } else { only }.to_vec();
        random.shuffle(&mut events);
        events
    }

    pub(super) fn begin(
        self,
        cluster: &Cluster,
        nodes: &mut Nodes,
        random: &mut Rng,
    ) -> Result<()> {
        match self {
            Self::Karpenter => karpenter(nodes, random),
            Self::BlueGreen => blue_green(nodes, random),
            Self::SpotWave => spot_wave(nodes, random),
            Self::ZoneOutage => zone_outage(nodes, random),
            Self::Rollout => {
                nodes.set_spot_nodes(random.u32(40..100));
                pause(random);
                nodes.set_spot_nodes(0);
                sleep(Duration::from_millis(random.u64(2000..5000)));
                APPS.iter().for_each(|app| cluster.restart(&app.workload()));
                outlast_the_timers();
                Ok(())
            }
            Self::Quota | Self::LimitRange => {
                for (app, ceiling) in ceilings() {
                    let spec = match self {
                        Self::Quota => quota(ceiling, cluster.pods(&app.workload()).len() as u32),
                        _ => limit_range(ceiling, random),
                    };
                    cluster.create(
                        &self.bounds_of(app),
                        &json!({"metadata": {"name": BOUND}, "spec": spec}),
                    );
                }
                pause(random);
                nodes.set_spot_nodes(LARGE_WAVE);
                outlast_the_timers();
                Ok(())
            }
        }
    }

    /// Takes back what had to stay for the workloads to be judged.
    pub(super) fn end(self, cluster: &Cluster, nodes: &mut Nodes) -> Result<()> {
        if matches!(self, Self::Quota | Self::LimitRange) {
            nodes.set_spot_nodes(0);
            for (app, _) in ceilings() {
                cluster.delete(&format!("{}/{BOUND}", self.bounds_of(app)));
                app.renew_resizer(cluster)?;
            }
            outlast_the_timers();
        }
        Ok(())
    }

    fn bounds_of(self, app: &App) -> String {
        let plural = if matches!(self, Self::Quota) { "resourcequotas" } else { "limitranges" };
        format!("/api/v1/namespaces/{}/{plural}", app.namespace())
    }
}

fn karpenter(nodes: &mut Nodes, random: &mut Rng) -> Result<()> {
    let workers = nodes.workers();
    let count = random.usize(2..workers.len());
    let leaving = random.choose_multiple(workers, count);
    leaving.iter().for_each(|name| nodes.set_disrupted(name, true));
    outlast_the_timers();
    if random.u8(..4) == 0 {
        leaving.iter().for_each(|name| nodes.set_disrupted(name, false));
        return Ok(());
    }
    nodes.add_workers(count);
    leaving.iter().try_for_each(|name| nodes.drain(name).and_then(|()| nodes.remove(name)))
}

fn blue_green(nodes: &mut Nodes, random: &mut Rng) -> Result<()> {
    let (blue, cordons_come_first) = (nodes.workers(), random.bool());
    if cordons_come_first {
        blue.iter().for_each(|name| nodes.cordon(name));
        pause(random);
    }
    nodes.add_workers(random.usize(4..=6));
    pause(random);
    blue.iter().for_each(|name| nodes.cordon(name));
    blue.iter().try_for_each(|name| nodes.drain(name))?;
    blue.iter().try_for_each(|name| nodes.remove(name))
}

fn spot_wave(nodes: &mut Nodes, random: &mut Rng) -> Result<()> {
    nodes.set_spot_nodes(random.u32(40..=LARGE_WAVE));
    pause(random);
    let count = random.usize(1..=2);
    nodes.set_spot_nodes(0);
    random
        .choose_multiple(nodes.workers(), count)
        .iter()
        .try_for_each(|name| nodes.remove(name))?;
    outlast_the_timers();
    nodes.add_workers(count);
    Ok(())
}

fn zone_outage(nodes: &mut Nodes, random: &mut Rng) -> Result<()> {
    let zone = nodes.workers_in(random.u32(..ZONES));
    zone.iter().try_for_each(|name| nodes.set_down(name, true))?;
    outlast_the_timers();
    zone.iter().try_for_each(|name| nodes.set_down(name, false))
}

fn ceilings() -> impl Iterator<Item = (&'static App, &'static Ceiling)> {
    APPS.iter().filter_map(|app| Some((app, app.ceiling.as_ref()?)))
}

fn quota(Ceiling { field, resource, amount, unit }: &Ceiling, pods: u32) -> Value {
    json!({"hard": {format!("{field}.{resource}"): format!("{}{unit}", amount * pods.max(1))}})
}

/// A default limit refuses a larger request just as a maximum does.
fn limit_range(Ceiling { resource, amount, unit, .. }: &Ceiling, random: &mut Rng) -> Value {
    let bound = if random.bool() { "max" } else { "default" };
    json!({"limits": [{"type": "Container", bound: {*resource: format!("{amount}{unit}")}}]})
}

fn pause(random: &mut Rng) {
    sleep(Duration::from_millis(random.u64(1000..7000)));
}

fn outlast_the_timers() {
    sleep(LONGEST_TIMER + Duration::from_secs(3));
}
