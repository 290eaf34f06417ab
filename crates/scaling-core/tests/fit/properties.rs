//! A hidden formula, seen through noise and through memory that is slow to fall.

use std::f64::consts::TAU;

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use scaling_core::{
    Dimension,
    fit::{Fit, SPARE, Usage},
    resize::Resource,
};

use crate::{MI, hourly};

const HOURS: usize = 14 * 24;
/// Hours before the history, which leave their memory in it.
const UNSEEN: usize = 48;

#[derive(Clone, Debug)]
struct World {
    /// In Mi, or in millicores.
    base: f64,
    per_node: f64,
    first_peak: f64,
    /// The last day's peak over the first's.
    growth: f64,
    /// The share of the nodes that leave each night.
    dip: f64,
    hour_of_day: f64,
    /// The hours in which memory gives back half of what it no longer needs.
    half_life: f64,
    noise: Vec<f64>,
}

fn worlds() -> impl Strategy<Value = World> {
    let formula = (20.0..500.0, 0.2..8.0);
    let growth = prop_oneof![1.6..6.0, 0.3..0.6];
    let cluster = (30.0..800.0, growth, 0.0..0.6, 0.0..24.0);
    (formula, cluster, 0.1..6.0, vec(-0.05..0.05, HOURS)).prop_map(
        |((base, per_node), (first_peak, growth, dip, hour_of_day), half_life, noise)| World {
            base,
            per_node,
            first_peak,
            growth,
            dip,
            hour_of_day,
            half_life,
            noise,
        },
    )
}

impl World {
    fn truth(&self, nodes: f64) -> f64 {
        self.base + self.per_node * nodes
    }

    fn nodes(&self, hour: f64) -> f64 {
        let night = (1.0 + (TAU * (hour + self.hour_of_day) / 24.0).cos()) / 2.0;
        (self.first_peak * self.growth.powf(hour / HOURS as f64) * (1.0 - self.dip * night)).round()
    }

    fn usage(&self, resource: Resource) -> Usage {
        let kept = if resource == Resource::Cpu { 0.0 } else { 0.5_f64.powf(1.0 / self.half_life) };
        let nodes = (0..UNSEEN + HOURS).map(|hour| self.nodes(hour as f64 - UNSEEN as f64));
        let held = nodes.clone().scan(0.0, |held: &mut f64, nodes| {
            let needed = self.truth(nodes);
            *held = needed + (*held - needed).max(0.0) * kept;
            Some(*held)
        });
        let used = held
            .skip(UNSEEN)
            .zip(&self.noise)
            .map(|(held, noise)| held * (1.0 + noise) * unit(resource));
        Usage {
            sizes: vec![(Dimension::Nodes, hourly(nodes.skip(UNSEEN)))],
            used: hourly(used),
            oom_kills: Vec::new(),
        }
    }
}

fn unit(resource: Resource) -> f64 {
    if resource == Resource::Cpu { 0.001 } else { MI }
}

fn resources() -> impl Strategy<Value = Resource> {
    prop_oneof![Just(Resource::Memory), Just(Resource::Cpu)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn twice_the_largest_size_gets_the_truth_and_at_most_40_percent_more(world in worlds(), resource in resources()) {
        let fit = Fit::new(resource, &[world.usage(resource)]).unwrap();
        let twice = 2.0 * fit.sizes().end();
        let ratio = fit.amount_at(twice) / unit(resource) / world.truth(twice);
        prop_assert!((1.0..=1.4).contains(&ratio), "{ratio} times the truth");
    }

    #[test]
    fn the_formula_covers_the_usage_with_15_percent_to_spare(world in worlds(), resource in resources()) {
        let fit = Fit::new(resource, &[world.usage(resource)]).unwrap();
        let short = fit.points.iter().filter(|p| fit.amount_at(p.size) < p.used * (1.0 + SPARE) * 0.9999);
        prop_assert_eq!(fit.points.len(), HOURS);
        let allowed = if resource == Resource::Cpu { HOURS / 20 } else { 0 };
        prop_assert!(short.count() <= allowed);
    }

    #[test]
    fn any_readings_give_a_finite_formula_or_none(
        readings in vec((prop_oneof![Just(0.0), 0.0..9e3, 0.0..9.2e18], prop_oneof![Just(0.0), 0.0..9.2e18]), 0..30),
        resource in resources(),
    ) {
        let (nodes, used): (Vec<f64>, Vec<f64>) = readings.into_iter().unzip();
        let usage = Usage { sizes: vec![(Dimension::Nodes, hourly(nodes))], used: hourly(used), oom_kills: Vec::new() };
        if let Some(fit) = Fit::new(resource, &[usage]) {
            prop_assert!(fit.excess().is_finite());
            prop_assert!(fit.errors.iter().all(|(_, error)| error.is_finite()));
        }
    }
}
