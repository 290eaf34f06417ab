//! CPA's `linear` and `ladder` parameters, reduced to ones that give a scaler the same counts.

use std::collections::BTreeMap;

use anyhow::{Context, bail, ensure};
use jiff::Timestamp;
use scaling_core::{ClusterSize, Dimension, MAX_REPLICAS, Observation, Policy, Term};
use serde_json::Value;

use crate::{
    import::read::{
        fields::{Fields, Remarks},
        slips::refuse_template,
        tool::Tool,
    },
    manifest,
};

/// How far to look for a size at which CPA's floating-point division rounds the other way.
const MAX_SIZE_COMPARED: u64 = 100_000;
/// Up to this length Go's sort keeps equal entries in their order.
const STABLE_SORT_LENGTH: usize = 12;

#[derive(PartialEq)]
pub(crate) enum Params {
    Linear(Linear),
    Ladder(Ladder),
}

/// Zero and false stand for absent.
#[derive(Default, PartialEq)]
pub(crate) struct Linear {
    pub(crate) cores_per_replica: f64,
    pub(crate) nodes_per_replica: f64,
    pub(crate) min: u64,
    pub(crate) max: u64,
    pub(crate) prevent_single_point_failure: bool,
    pub(crate) include_unschedulable_nodes: bool,
}

#[derive(PartialEq)]
pub(crate) struct Ladder {
    pub(crate) cores_to_replicas: Rungs,
    pub(crate) nodes_to_replicas: Rungs,
    pub(crate) include_unschedulable_nodes: bool,
}

pub(crate) type Rungs = BTreeMap<u64, u64>;

impl Params {
    pub(crate) fn from_config_map(data: &Value) -> anyhow::Result<(Self, Remarks)> {
        let (mode, json) = only_entry(data)?;
        let json = json.as_str().with_context(|| format!("{mode} must be JSON in a string"))?;
        refuse_template(json)?;
        Self::parse(mode, json)
    }

    /// From `--default-params`.
    pub(crate) fn from_flag(json: &str) -> anyhow::Result<(Self, Remarks)> {
        let mut modes = serde_json::from_str(json).context("CPA cannot read this as JSON")?;
        // CPA decodes the flag and encodes it again for its ConfigMap, which makes 2.0 into 2.
        drop_zero_fractions(&mut modes);
        let (mode, params) = only_entry(&modes)?;
        Self::parse(mode, &params.to_string())
    }

    pub(crate) fn parse(mode: &str, json: &str) -> anyhow::Result<(Self, Remarks)> {
        let mut fields = Fields::parse(Tool::Cpa, mode, json)?;
        let params = match mode {
            "linear" => Self::Linear(Linear::read(&mut fields)?),
            "ladder" => Self::Ladder(Ladder::read(&mut fields)?),
            _ => bail!("CPA knows only the modes linear and ladder, not {mode:?}"),
        };
        Ok((params, fields.finish()))
    }

    pub(crate) fn mode(&self) -> &'static str {
        match self {
            Self::Linear(_) => "linear",
            Self::Ladder(_) => "ladder",
        }
    }

    pub(crate) fn includes_unschedulable(&self) -> bool {
        match self {
            Self::Linear(linear) => linear.include_unschedulable_nodes,
            Self::Ladder(ladder) => ladder.include_unschedulable_nodes,
        }
    }

    /// Whether the node count can fall to 0 in a way that the scaler treats as a fault, as when every
    /// node is cordoned or NotReady. CPA would scale down then, but the scaler keeps its replicas.
    pub(crate) fn can_fall_to_no_nodes(&self) -> bool {
        let expected = matches!(self, Self::Ladder(ladder)
            if ladder.cores_to_replicas.contains_key(&0) || ladder.nodes_to_replicas.contains_key(&0));
        !expected && !self.includes_unschedulable()
    }

    pub(crate) fn rounding_differences(&self) -> impl Iterator<Item = String> {
        let linear = if let Self::Linear(linear) = self { Some(linear) } else { None };
        linear.into_iter().flat_map(|linear| {
            [("cores", linear.cores_per_replica), ("nodes", linear.nodes_per_replica)]
                .into_iter()
                .filter_map(|(unit, per_replica)| linear.rounding_difference(unit, per_replica))
        })
    }
}

impl Linear {
    fn read(fields: &mut Fields) -> anyhow::Result<Self> {
        let mut linear = Self {
            cores_per_replica: fields.take("coresPerReplica", "a number")?,
            nodes_per_replica: fields.take("nodesPerReplica", "a number")?,
            min: fields.take::<u64>("min", "a whole number, 0 or more")?.max(1),
            max: fields.take("max", "a whole number, 0 or more")?,
            prevent_single_point_failure: fields.flag("preventSinglePointFailure")?,
            include_unschedulable_nodes: fields.flag("includeUnschedulableNodes")?,
        };
        let ratios = [linear.cores_per_replica, linear.nodes_per_replica];
        ensure!(
            ratios.iter().all(|&ratio| ratio >= 0.0) && ratios != [0.0; 2],
            "CPA refuses linear unless coresPerReplica or nodesPerReplica is above 0 and neither below",
        );
        ensure!(linear.max == 0 || linear.max >= linear.min, "CPA refuses a linear.max below min");
        if linear.max > MAX_REPLICAS.into() {
            linear.max = 0;
            fields.remark(format!("max is left out, as no count exceeds {MAX_REPLICAS}"));
        }
        if linear.prevent_single_point_failure && linear.max == 1 {
            fields.remark(
                "in CPA preventSinglePointFailure beats max: 1, giving 1 replica on one node and 2 \
                 on more; the scaler says that as nodesPerReplica: 1 with max: 2",
            );
            linear = Self { cores_per_replica: 0.0, nodes_per_replica: 1.0, max: 2, ..linear };
        }
        Ok(linear)
    }

    fn rounding_difference(&self, unit: &str, per_replica: f64) -> Option<String> {
        // Division by a multiple of 1/1024 is exact wherever it comes near a whole number.
        if (per_replica * 1024.0).fract() == 0.0 {
            return None;
        }
        let term = Term::new(Dimension::Nodes, per_replica).ok()?;
        let policy = Policy::new(scaling_core::Linear::new(vec![term]).ok()?);
        let max = if self.max == 0 { MAX_REPLICAS.into() } else { self.max };
        let quotients = (1..=MAX_SIZE_COMPARED).map(|size| (size, size as f64 / per_replica));
        // The two can differ only just above a whole number.
        let close =
            quotients.filter(|(_, quotient)| (f64::MIN_POSITIVE..0.01).contains(&quotient.fract()));
        let counts = close.map(|(size, quotient)| (size, quotient.ceil() as u64));
        counts.take_while(|&(_, cpa)| cpa <= max).find_map(|(size, cpa)| {
            let ours = policy
                .recommend(
                    Observation::without_target(&ClusterSize::new(size, 0)),
                    Timestamp::UNIX_EPOCH,
                )
                .replicas();
            (cpa > self.min && cpa != u64::from(ours)).then(|| {
                format!(
                    "at some sizes CPA's rounding error adds a replica: {size} {unit} at \
                     {per_replica} per replica give {cpa} in CPA, and {ours} here"
                )
            })
        })
    }
}

impl Ladder {
    fn read(fields: &mut Fields) -> anyhow::Result<Self> {
        let mut ladder = Self {
            cores_to_replicas: rungs(fields, "coresToReplicas")?,
            nodes_to_replicas: rungs(fields, "nodesToReplicas")?,
            include_unschedulable_nodes: fields.flag("includeUnschedulableNodes")?,
        };
        if ladder.cores_to_replicas.is_empty() && ladder.nodes_to_replicas.is_empty() {
            fields
                .remark("with no rung CPA holds the target at 0 replicas, and so will the scaler");
            ladder.nodes_to_replicas.insert(0, 0);
        }
        Ok(ladder)
    }
}

fn rungs(fields: &mut Fields, key: &'static str) -> anyhow::Result<Rungs> {
    let written: Vec<Option<Vec<Option<u64>>>> =
        fields.take(key, "a list of [threshold, replicas], in whole numbers")?;
    let mut pairs = Vec::new();
    for rung in written.iter().map(|rung| rung.as_deref().unwrap_or_default()) {
        let [threshold, replicas] = [0, 1].map(|at| rung.get(at).copied().flatten().unwrap_or(0));
        if !matches!(rung, [Some(_), Some(_)]) {
            fields.remark(format!(
                "a rung of {key} is not a pair; CPA reads it as [{threshold}, {replicas}]"
            ));
        }
        pairs.push((threshold, replicas));
    }

    let mut rungs = Rungs::new();
    for &(threshold, replicas) in &pairs {
        if rungs.insert(threshold, replicas).is_some_and(|earlier| earlier != replicas) {
            let stable = pairs.len() <= STABLE_SORT_LENGTH;
            let certainty = if stable { "as in CPA" } else { "though CPA may pick either" };
            fields.remark(format!(
                "{key} has two rungs at {threshold}; the later is kept, {certainty}"
            ));
        }
    }
    // If the lowest threshold is given twice, CPA uses the first entry below it and the last from there
    // on. So `[[4, 1], [4, 2]]` becomes `[[3, 1], [4, 2]]`.
    if let Some(&(lowest @ 1.., first)) = pairs.iter().min_by_key(|(threshold, _)| threshold)
        && rungs.get(&lowest) != Some(&first)
    {
        rungs.insert(lowest - 1, first);
    }
    Ok(rungs)
}

fn only_entry(modes: &Value) -> anyhow::Result<(&str, &Value)> {
    let entries: Vec<_> = modes.as_object().into_iter().flatten().collect();
    match entries[..] {
        [(mode, params)] => Ok((mode, params)),
        _ => {
            let keys: Vec<_> = entries.iter().map(|(key, _)| key).collect();
            bail!("CPA needs exactly one key, linear or ladder, but there are {keys:?}")
        }
    }
}

fn drop_zero_fractions(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.values_mut().for_each(drop_zero_fractions),
        Value::Array(items) => items.iter_mut().for_each(drop_zero_fractions),
        Value::Number(real) if real.is_f64() => *value = real.as_f64().map(manifest::number).into(),
        _ => {}
    }
}
