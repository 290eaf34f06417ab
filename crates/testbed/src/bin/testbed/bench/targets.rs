//! What is measured, against what, and how good it should be.

use super::figures::Figure::*;
use super::figures::{Figure, Who};
use super::options::{Measure, Options};
use super::table::Target::{AtMost, More, Times, TimesInEveryRun};
use super::table::{Row, Target};

pub(super) fn rows(options: &Options) -> Vec<Row> {
    let Options { scalers, churn_seconds, .. } = *options;
    let (burst, heartbeats, pods) = (options.burst(), options.heartbeats(), options.pods());
    let (cpa, one, tenth) = ("one CPA", "one scaler", "a tenth of the size");
    let latency = "Node added to scale written";
    vec![
        row(Measure::Memory, "Peak memory, through start, churn and a relist", PeakMemory, Times(0.1))
            .against(Who::Peer, cpa),
        row(Measure::Latency, format!("{latency}, median"), LatencyMedian, Times(1.25)).against(Who::Single, one),
        row(Measure::Latency, "The same", LatencyMedian, Times(0.01)).against(Who::Peer, cpa),
        row(Measure::Latency, format!("{latency}, p99"), LatencyP99, AtMost(250.0)).against(Who::Peer, cpa),
        row(Measure::Heartbeat, "CPU for one node heartbeat", HeartbeatCpu, Times(1.0 / 3.0)).against(Who::Peer, cpa),
        row(
            Measure::Idle,
            format!("Requests in 10 idle seconds and {heartbeats} heartbeats, watches and the Lease aside"),
            IdleRequests,
            AtMost(0.0),
        )
        .against(Who::Peer, cpa),
        row(Measure::Start, "Start to the first scale, with one scaler", StartToScale, Times(1.0))
            .against(Who::Peer, cpa)
            .of(Who::Single),
        row(Measure::Start, format!("The same with {scalers} scalers"), StartToScale, Times(1.2)).against(Who::Peer, cpa),
        row(Measure::FanOut, format!("One node event moves {scalers} targets"), FanOut, TimesInEveryRun(1.3))
            .against(Who::Floor, "a plain client"),
        Row {
            against: Some(((Who::Ours, LatencyMedian), "the median above")),
            ..row(Measure::Burst, format!("{burst} nodes join: first node to first write"), BurstFirstWrite, Times(3.0))
        },
        row(Measure::Burst, format!("{burst} nodes join: writes to a target that each moves"), BurstWrites, AtMost(burst as f64)),
        row(Measure::Burst, format!("{burst} nodes join: status writes of all others"), BurstRefreshes, AtMost(5.0)),
        row(Measure::Pods, format!("Peak memory when counting {pods} pods, through a relist"), PodsMemory, More(4.0))
            .against(Who::Single, "not counting")
            .of(Who::Counting),
        row(Measure::Pods, format!("CPU for one pod event, with {scalers} scalers on the input"), PodEventCpu, Times(1.5))
            .against(Who::Single, one),
        beside(Who::BesideSpecs, "Peak memory beside scalers of over 1 MB", PeakMemory, AtMost(48.0)),
        beside(Who::BesideWorkloads, "Peak memory beside 110 Deployments, HPAs and nodes of 1.4 MB", PeakMemory, AtMost(48.0)),
        beside(Who::BesideCounted, "Peak memory when 100 inputs count one object of 1.4 MB", PeakMemory, AtMost(48.0)),
        beside(Who::BesideSchedules, "Start to the first scale beside 150 scalers with 32 rare schedules", StartToScale, Times(1.5)),
        beside(Who::BesideSchedules, "CPU for one new node beside the same", NewNodeCpu, Times(1.5)),
        row(Measure::Growth, "CPU for one node heartbeat", HeartbeatCpu, Times(1.25)).against(Who::Tenth, tenth),
        row(Measure::Growth, "Memory at rest", SettledMemory, Times(10.0)).against(Who::Tenth, tenth),
        row(
            Measure::Unrelated,
            format!("Memory for each of {} unrelated Deployments", options.unrelated()),
            UnrelatedMemory,
            AtMost(1000.0),
        ),
        row(Measure::Churn, format!("{churn_seconds} s of churn: spread of anonymous memory"), ChurnSpread, AtMost(1.0)),
    ]
}

fn row(measure: Measure, label: impl Into<String>, figure: Figure, target: Target) -> Row {
    Row { measure, label: label.into(), ours: (Who::Ours, figure), against: None, target }
}

fn beside(who: Who, label: &str, figure: Figure, target: Target) -> Row {
    row(Measure::Tenants, label, figure, target)
        .against(Who::BesidePlain, "150 plain scalers")
        .of(who)
}

impl Row {
    fn against(self, who: Who, name: &'static str) -> Self {
        Self { against: Some(((who, self.ours.1), name)), ..self }
    }

    fn of(self, who: Who) -> Self {
        Self { ours: (who, self.ours.1), ..self }
    }
}
