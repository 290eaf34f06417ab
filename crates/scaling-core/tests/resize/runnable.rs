//! No write turns a pod that Kubernetes accepts into one that it refuses, whatever the spec and the rules.

use proptest::{
    collection::{btree_map, vec},
    option,
    prelude::*,
    sample::select,
    test_runner::Config,
};
use scaling_core::{
    Quantity,
    resize::{
        Container, Delay, Field, Key, LimitRange, PerResource, Pin, Resource, Role, Values,
        Workload,
    },
};

use crate::{
    properties::{amount, formula, seeded},
    resizer::{DAY, Resizer, key, quantity},
};

const NAMES: &[&str] = &["memory", "memory limit", "sidecar memory", "sidecar memory limit"];
const MEMORY: Resource = Resource::Memory;

fn any_key() -> impl Strategy<Value = Key> {
    select(NAMES).prop_map(key)
}

fn sometimes(amounts: impl Strategy<Value = u32>) -> impl Strategy<Value = PerResource> {
    option::weighted(0.3, amounts).prop_map(|amount| {
        amount.map(|amount| (MEMORY, quantity(&amount.to_string()))).into_iter().collect()
    })
}

fn workload() -> impl Strategy<Value = Workload> {
    let values = btree_map(any_key(), (20..100u32).prop_map(|it| quantity(&it.to_string())), 0..5);
    let defaults = (sometimes(20..50u32), sometimes(50..100u32));
    let range =
        (sometimes(1..40u32), sometimes(80..300u32), sometimes(1..5u32), sometimes(150..500u32));
    let pod = (sometimes(150..500u32), sometimes(150..500u32));
    let role = select(&[Role::App, Role::Init, Role::Sidecar][..]);
    (values, defaults, range, pod, role).prop_map(|(values, defaults, bounds, pod, role)| {
        let mut range = LimitRange::default();
        (range.default_request, range.default_limit) = defaults;
        (range.container.min, range.container.max, range.container.ratio, range.pod.max) = bounds;
        let mut workload = Workload::from(values.into_iter().collect::<Values>());
        (workload.pod_resources.requests, workload.pod_resources.limits) = pod;
        workload.limit_ranges.push(range);
        let containers = [("server", Role::App), ("sidecar", role)];
        workload.containers =
            containers.map(|(name, role)| Container { name: name.into(), role }).into();
        workload
    })
}

/// What the API server's validation and the LimitRanger check, written apart from the resizer's bounds.
fn is_accepted(workload: &Workload) -> bool {
    let (range, pod) = (&workload.limit_ranges[0], &workload.pod_resources);
    let rule = |amounts: &PerResource| amounts.get(&MEMORY).map(|amount| amount.as_f64());
    let get = |name: &str, field| {
        workload.effective(&Key::new(name, field, MEMORY)).map(Quantity::as_f64)
    };
    let at_most = |amount: Option<f64>, max: &PerResource| {
        amount.zip(rule(max)).is_none_or(|(amount, max)| amount <= max)
    };
    let total = |field| {
        let [server, sidecar] = ["server", "sidecar"].map(|name| get(name, field).unwrap_or(0.0));
        Some(if workload.containers[1].role == Role::Init {
            server.max(sidecar)
        } else {
            server + sidecar
        })
    };
    let is_valid = |name| {
        let (request, limit) = (get(name, Field::Requests), get(name, Field::Limits));
        let ratio = request.zip(limit).map(|(request, limit)| limit / request);
        ratio.is_none_or(|ratio| ratio >= 1.0)
            && at_most(ratio, &range.container.ratio)
            && rule(&range.container.ratio).is_none_or(|_| ratio.is_some())
            && rule(&range.container.min).is_none_or(|min| request >= Some(min))
            && at_most(request.into_iter().chain(limit).reduce(f64::max), &range.container.max)
            && at_most(limit, &pod.limits)
    };
    ["server", "sidecar"].into_iter().all(is_valid)
        && [&pod.requests, &pod.limits, &range.pod.max]
            .iter()
            .all(|max| at_most(total(Field::Requests), max))
        && at_most(total(Field::Limits), &range.pod.max)
}

proptest! {
    #![proptest_config(Config { cases: 1024, max_local_rejects: u32::MAX, ..seeded() })]

    #[test]
    fn every_write_keeps_the_pod_acceptable_and_the_writes_end(
        workload in workload().prop_filter("its pods are accepted", is_accepted),
        formulas in btree_map(any_key(), formula(true), 1..5),
        steps in vec((0..100u64, option::weighted(0.2, btree_map(any_key(), amount(), 1..3))), 1..6),
    ) {
        let mut resizer = Resizer::new(&[], &[]);
        (resizer.policy.formulas, resizer.workload) = (formulas.into_iter().collect(), workload);
        resizer.policy.shrink_after = Delay::from_secs(60);
        for (nodes, pin) in steps {
            let pin = pin.map(|values| Pin { values: values.into_iter().collect(), until: None });
            let (mut replay, from) = (resizer.workload.clone(), resizer.writes.len());
            resizer.policy.pin = pin;
            resizer.nodes(nodes).wait(DAY);
            for (_, values) in &resizer.writes[from..] {
                replay.values.extend(values.clone());
                prop_assert!(is_accepted(&replay), "{:?}", resizer.log());
            }
            prop_assert!(resizer.writes.len() - from <= 4, "{:?}", resizer.log());
            prop_assert_eq!(resizer.settle(), None);
        }
    }
}
