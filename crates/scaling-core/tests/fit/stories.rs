//! One history each, with the formula that it must give.

use scaling_core::{
    Dimension,
    fit::{Fit, Usage},
    resize::Resource::{self, Cpu, Memory},
};

use crate::{MI, hourly};

/// From 100 nodes to 339, in ten days.
fn growing() -> impl Iterator<Item = f64> + Clone {
    (100..340).map(f64::from)
}

fn usage(nodes: impl IntoIterator<Item = f64>, used: impl IntoIterator<Item = f64>) -> Usage {
    Usage {
        sizes: vec![(Dimension::Nodes, hourly(nodes))],
        used: hourly(used),
        oom_kills: Vec::new(),
    }
}

/// Base, step and min.
fn formula(resource: Resource, clusters: &[Usage]) -> String {
    let Fit { base, step, per_step, min, .. } = Fit::new(resource, clusters).unwrap();
    format!("{base} + {step} / {per_step}, min {}", min.unwrap_or_default())
}

#[test]
fn cpu_covers_the_95th_percentile_and_memory_every_peak() {
    let spiky = |unit: f64| {
        let spike = |nodes: f64| if nodes % 40.0 == 0.0 { 1000.0 } else { 0.0 };
        [usage(growing(), growing().map(|nodes| (100.0 + 2.0 * nodes + spike(nodes)) * unit))]
    };
    assert_eq!(formula(Cpu, &spiky(0.001)), "115m + 2300u / 1, min 0");
    let fit = Fit::new(Memory, &spiky(MI)).unwrap();
    assert!((1.149..1.16).contains(&(fit.amount_at(320.0) / (1740.0 * MI))), "{}", fit.base);
}

#[test]
fn sizes_within_a_quarter_give_plain_proportion_above_the_peak() {
    let on = |largest: f64| [usage([100.0, largest], [400.0 * MI, 480.0 * MI])];
    assert_eq!(formula(Memory, &on(124.0)), "0 + 4720Ki / 1, min 552Mi");
    assert_eq!(formula(Memory, &on(125.0)), "92Mi + 3770Ki / 1, min 0");
}

#[test]
fn a_fleet_shows_the_slope_that_none_of_its_clusters_does() {
    let steady = |nodes: f64| usage([nodes; 48], [(100.0 + 2.0 * nodes) * MI; 48]);
    assert_eq!(formula(Memory, &[steady(20.0), steady(300.0)]), "115Mi + 2360Ki / 1, min 0");
}

#[test]
fn usage_that_does_not_rise_gives_a_constant() {
    let falling = growing().map(|nodes| (500.0 - nodes) * MI);
    assert_eq!(formula(Memory, &[usage(growing(), falling)]), "460Mi + 0 / 1, min 0");
}

#[test]
fn usage_that_rises_faster_than_size_gives_no_negative_base() {
    let used = growing().map(|nodes| (3.0 * nodes - 200.0) * MI);
    assert_eq!(formula(Memory, &[usage(growing(), used)]), "0 + 2840Ki / 1, min 0");
}

#[test]
fn memory_that_outlasts_the_nightly_dip_is_charged_to_the_days_peak() {
    // The history starts at night, with the memory of a peak that it does not show.
    let peak = |hour: u32| f64::from(100 + 20 * ((hour + 12) / 24));
    let nodes = (0..240).map(|hour| if hour % 24 < 12 { peak(hour) / 4.0 } else { peak(hour) });
    let used = (0..240).map(|hour| (100.0 + 2.0 * peak(hour)) * MI);
    assert_eq!(formula(Memory, &[usage(nodes, used)]), "115Mi + 2360Ki / 1, min 0");
}

#[test]
fn one_spike_on_the_small_cluster_does_not_flatten_the_slope() {
    let used = growing().map(|nodes| if nodes == 100.0 { 800.0 } else { 100.0 + 2.0 * nodes } * MI);
    let fit = Fit::new(Memory, &[usage(growing(), used)]).unwrap();
    assert!(fit.amount_at(1000.0) > 2100.0 * MI, "{} + {}", fit.base, fit.step);
}

#[test]
fn usage_at_an_oom_kill_is_only_a_lower_bound() {
    let limit = 400.0 * MI;
    let mut killed = usage(growing(), growing().map(|nodes| limit.min((100.0 + 2.0 * nodes) * MI)));
    killed.oom_kills = killed.used.iter().filter(|used| used.amount == limit).copied().collect();
    assert_eq!(formula(Memory, &[killed]), "115Mi + 2360Ki / 1, min 0");

    // No scrape saw the peak that this kill ended.
    let mut once = usage([100.0; 48], [100.0 * MI; 48]);
    once.oom_kills = hourly([limit]);
    assert_eq!(formula(Memory, &[once]), "0 + 4720Ki / 1, min 460Mi");
}

#[test]
fn it_follows_nodes_unless_something_else_predicts_clearly_better() {
    let pods = |nodes: f64| 30.0 * nodes + 3000.0 * (nodes / 70.0).floor().powi(2);
    let followed = |used: &dyn Fn(f64) -> f64| {
        let mut usage = usage(growing(), growing().map(used));
        usage.sizes.push((Dimension::Cores, hourly(growing().map(|nodes| 8.0 * nodes))));
        usage.sizes.push((Dimension::Input("pods".into()), hourly(growing().map(pods))));
        Fit::new(Memory, &[usage]).unwrap()
    };
    assert_eq!(followed(&|nodes| (100.0 + 2.0 * nodes) * MI).dimension, Dimension::Nodes);
    let fit = followed(&|nodes| (100.0 + pods(nodes) / 100.0) * MI);
    assert_eq!(fit.dimension, Dimension::Input("pods".into()));
    assert_eq!((fit.step.to_string(), fit.per_step), ("1180Ki".into(), 100));
}

#[test]
fn a_long_history_keeps_its_one_peak() {
    let nodes = (0..50_000).map(|hour| f64::from(100 + hour / 100));
    let mut long = usage(nodes.clone(), nodes.map(|nodes| nodes * MI));
    long.used[33_334].amount = 2000.0 * MI;
    assert!(Fit::new(Memory, &[long]).unwrap().amount_at(433.0) >= 2299.0 * MI);
}

#[test]
fn nothing_is_learnt_from_no_usage_or_no_size() {
    for clusters in
        [vec![], vec![usage([5.0], [])], vec![usage([5.0], [0.0])], vec![usage([0.0], [MI])]]
    {
        assert!(Fit::new(Memory, &clusters).is_none(), "{clusters:?}");
    }
}
