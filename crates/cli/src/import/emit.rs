//! The result: one scaler or resizer for each target, named after it.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, ensure};
use kube::{Resource, core::ObjectMeta};
use proportional_scaler_api::{
    ProportionalResizer, ProportionalScaler, resizer::spec as resizer, scaler::spec as scaler,
};
use scaling_core::resize::{self, Field, Policy};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    read::{source::Origin, target::Target},
    tools::{
        cpa::{
            params::{Params, Rungs},
            setup::Setup,
        },
        sizing::{Amount, Formula, Formulas, Term},
    },
};
use crate::{autoscaler::Autoscaler, manifest};

/// The result is held until it is whole. One long ladder for many targets must not fill the memory.
const MAX_RESULT_MIB: usize = 128;
const PODS: &str = "pods";

#[derive(Default)]
pub(super) struct Documents {
    pub(super) yaml: String,
    suspend: bool,
    /// The kind, namespace and name of each.
    names: HashSet<(String, Option<String>, String)>,
}

impl Documents {
    pub(super) fn new(suspend: bool) -> Self {
        Self { suspend, ..Self::default() }
    }

    pub(super) fn add_scaler(
        &mut self,
        origin: &Origin,
        target: &Target,
        setup: &Setup,
    ) -> anyhow::Result<Autoscaler> {
        let scaler = ProportionalScaler::new("", scaler_spec(target, setup, self.suspend));
        self.add(origin, target, scaler)
            .with_context(|| format!("{origin}: no valid scaler for {target}"))
    }

    pub(super) fn add_resizer(
        &mut self,
        origin: &Origin,
        target: &Target,
        formulas: &Formulas,
        is_in_place: bool,
    ) -> anyhow::Result<Autoscaler> {
        resizer_spec(target, formulas, is_in_place, self.suspend)
            .and_then(|spec| self.add(origin, target, ProportionalResizer::new("", spec)))
            .with_context(|| format!("{origin}: no valid resizer for {target}"))
    }

    pub(super) fn are_any_in(&self, namespace: &str) -> bool {
        self.names.iter().any(|(_, own, _)| own.as_deref() == Some(namespace))
    }

    /// What is added has passed the checks of `plan`.
    fn add<K: Resource<DynamicType = ()> + Serialize>(
        &mut self,
        origin: &Origin,
        target: &Target,
        mut resource: K,
    ) -> anyhow::Result<Autoscaler> {
        let key = |name: &str| (K::kind(&()).into(), target.namespace.clone(), name.into());
        let mut name = target.name.clone();
        while self.names.contains(&key(&name)) {
            name = format!("{name}-{}", target.kind.to_lowercase());
        }
        let namespace = target.namespace.clone();
        *resource.meta_mut() = ObjectMeta { name: Some(name), namespace, ..ObjectMeta::default() };

        let autoscaler = manifest::check(&resource)?;
        let yaml = manifest::to_yaml(&resource)?;
        let separator = if self.yaml.is_empty() { "" } else { "---\n" };
        self.yaml += &format!("{separator}# Imported from {}.\n{yaml}", origin.subject);
        self.names.insert(key(&autoscaler.name));
        Ok(autoscaler)
    }
}

pub(super) fn check_room<'a>(setups: impl Iterator<Item = &'a Setup>) -> anyhow::Result<()> {
    let bytes = |setup: &Setup| {
        let each = json!(scaler_spec(setup.targets.first()?, setup, false)).to_string().len();
        Some(each * setup.targets.len())
    };
    ensure!(
        setups.filter_map(bytes).sum::<usize>() <= MAX_RESULT_MIB << 20,
        "the result would be larger than the limit of {MAX_RESULT_MIB} MiB; import less at a time"
    );
    Ok(())
}

/// It keeps the default scale-down window, although CPA has none. Without it, a wave of deleted nodes
/// costs healthy pods.
fn scaler_spec(target: &Target, setup: &Setup, suspend: bool) -> scaler::ProportionalScalerSpec {
    let count = |count: u64| count.try_into().unwrap_or(i32::MAX);
    let ratio = |ratio: f64| (ratio != 0.0).then_some(ratio);
    let list = |rungs: &Rungs| {
        let whole = |number: &u64| (*number).try_into().unwrap_or(i64::MAX);
        let pairs =
            rungs.iter().map(|(threshold, replicas)| vec![whole(threshold), whole(replicas)]);
        (!rungs.is_empty()).then(|| pairs.collect())
    };
    let (mut linear, mut ladder) = (None, None);
    match &setup.params {
        Params::Linear(params) => {
            linear = Some(scaler::Linear {
                cores_per_replica: ratio(params.cores_per_replica),
                nodes_per_replica: ratio(params.nodes_per_replica),
                resources_per_replica: None,
                inputs_per_replica: None,
                combine: scaler::Combine::Max,
                base: 0.0,
                min: count(params.min),
                max: count(params.max),
                prevent_single_point_failure: params.prevent_single_point_failure,
                include_unschedulable_nodes: params.include_unschedulable_nodes,
                scale_to_zero: false,
            });
        }
        Params::Ladder(params) => {
            ladder = Some(scaler::Ladder {
                cores_to_replicas: list(&params.cores_to_replicas),
                nodes_to_replicas: list(&params.nodes_to_replicas),
                inputs_to_replicas: None,
                include_unschedulable_nodes: params.include_unschedulable_nodes,
            });
        }
    }
    let nodes = setup.selector.clone().map(|selector| scaler::Nodes {
        selector: Some(selector),
        exclude_taints: None,
        allow_empty: true,
    });
    let (kind, name) = (target.kind.into(), target.name.clone());
    scaler::ProportionalScalerSpec {
        scale_target_ref: scaler::ScaleTargetRef { api_version: None, kind, name },
        suspend,
        nodes,
        linear,
        ladder,
        min_replicas: None,
        max_replicas: None,
        pin: None,
        inputs: None,
        zones: None,
        placement_limit: None,
        schedules: None,
        behavior: scaler::Behavior::default(),
    }
}

fn resizer_spec(
    target: &Target,
    formulas: &Formulas,
    is_in_place: bool,
    suspend: bool,
) -> anyhow::Result<resizer::ProportionalResizerSpec> {
    let mut containers = BTreeMap::new();
    for (key, formula) in formulas {
        let container = containers.entry(&key.container).or_insert_with(|| resizer::Container {
            name: key.container.clone(),
            requests: None,
            limits: None,
        });
        let resources = match key.field {
            Field::Requests => container.requests.get_or_insert_default(),
            Field::Limits => container.limits.get_or_insert_default(),
        };
        *match key.resource {
            resize::Resource::Cpu => &mut resources.cpu,
            resize::Resource::Memory => &mut resources.memory,
            resize::Resource::EphemeralStorage => &mut resources.ephemeral_storage,
        } = Some(resizer_formula(formula));
    }
    let pods = resizer::InputSpec {
        name: PODS.into(),
        api_version: None,
        kind: "Pod".into(),
        all_namespaces: Some(true),
        selector: None,
    };
    let (kind, name) = (serde_json::from_value(target.kind.into())?, target.name.clone());
    Ok(resizer::ProportionalResizerSpec {
        update_mode: is_in_place.then_some(resizer::UpdateMode::InPlaceOrRollout),
        on_oom_kill: None,
        target_ref: resizer::TargetRef { api_version: None, kind, name },
        suspend,
        inputs: formulas.values().any(|formula| formula.reads(Term::Pods)).then(|| vec![pods]),
        containers: containers.into_values().collect(),
        headroom: Policy::DEFAULT_HEADROOM,
        grow_after_seconds: Policy::DEFAULT_GROW_AFTER.into(),
        shrink_after_seconds: Policy::DEFAULT_SHRINK_AFTER.into(),
        nodes: None,
        pin: None,
    })
}

fn resizer_formula(formula: &Formula) -> resizer::Formula {
    let amount = |amount: &Amount| (!amount.is_zero()).then(|| Value::from(amount.spelling()));
    let per_step = |term| formula.per_step.get(&term).map(|&per_step| f64::from(per_step));
    resizer::Formula {
        base: amount(&formula.base).or(formula.step.is_zero().then(|| 0.into())),
        step: amount(&formula.step),
        nodes_per_step: per_step(Term::Nodes),
        cores_per_step: per_step(Term::Cores),
        inputs_per_step: per_step(Term::Pods).map(|per_step| [(PODS.into(), per_step)].into()),
        combine: None,
        min: amount(&formula.min),
        max: amount(&formula.max),
    }
}
