//! The cluster-proportional-vertical-autoscaler: its flags and its configuration.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use scaling_core::resize::{Field, Key, Resource};
use serde_json::{Map, Value};

use super::sizing::{Amount, Formula, Formulas, Setup, Term};
use crate::import::read::{
    container::Container,
    fields::Fields,
    flags::{Flags, Grammar},
    inputs::Inputs,
    json::spelled,
    slips::refuse_template,
    source::Origin,
    target::Target,
    tool::Tool,
    version,
};

const FLAGS: Grammar = Grammar {
    tool: Tool::Cpvpa,
    settings: &[
        "target",
        "namespace",
        "default-config",
        "config-file",
        "kubeconfig",
        "resize-mode",
        "resize-fallback-grace-period",
        "resize-fallback-max-pods-per-cycle",
        "resize-fallback-disruption",
    ],
    switches: &["dry-run"],
    polling: &["poll-period-seconds"],
};
const KINDS: [&str; 3] = ["Deployment", "DaemonSet", "StatefulSet"];
const CAPS_CORES_SINCE: [u32; 3] = [0, 8, 4];
const TAKES_STATEFUL_SETS_SINCE: [u32; 3] = [0, 9, 0];

pub(crate) fn setup(container: &Container<'_>, inputs: &Inputs) -> anyhow::Result<Setup> {
    let (flags, origin) = (container.flags(&FLAGS, "MY_NAMESPACE")?, &container.workload.origin);
    let target = flags.get("target").context("it has no --target")?;
    let target = Target::parse(target, &KINDS, flags.get("namespace")).with_context(|| {
        format!(
            "the target {target:?} is not deployment/NAME, daemonset/NAME or statefulset/NAME, which a resizer needs"
        )
    })?;

    let version = container.image_tag().and_then(version::of_image);
    let is_in_place = match flags.get("resize-mode").unwrap_or("Recreate") {
        "Recreate" => false,
        "InPlace" | "InPlaceOrRecreate" => true,
        other => bail!(
            "CPVPA knows the resize modes Recreate, InPlace and InPlaceOrRecreate, not {other:?}"
        ),
    };

    let mut formulas = Formulas::new();
    for (name, resources) in config(container, &flags, inputs)? {
        let mut fields = Fields::parse(Tool::Cpvpa, &name, &resources.to_string())?;
        for field in [Field::Requests, Field::Limits] {
            for (resource, block) in fields.take::<Map<_, _>>(field.as_str(), "an object")? {
                let path = format!("{name}.{}.{resource}", field.as_str());
                match Resource::named(&resource) {
                    Some(known) => {
                        let formula = formula(&path, &block, origin)?;
                        let formula = as_capped_in(version, formula, &path, origin);
                        formulas.insert(Key::new(&name, field, known), formula);
                    }
                    None => origin.warn(format_args!(
                        "{path} is left out: a resizer sets only cpu, memory and ephemeral-storage"
                    )),
                }
            }
        }
        fields.finish().iter().for_each(|remark| origin.warn(remark));
    }
    ensure!(
        !formulas.is_empty(),
        "its configuration sets no request and no limit that a resizer can"
    );

    let differences = [
        (
            formulas.values().any(|formula| formula.reads(Term::Cores)),
            "CPVPA counts the nodes' CPU capacity; the resizer counts allocatable CPU, which is less",
        ),
        (
            target.kind == "StatefulSet"
                && version.is_some_and(|own| own < TAKES_STATEFUL_SETS_SINCE),
            "CPVPA before 0.9 refuses a StatefulSet, so it may not be running; the resizer takes one",
        ),
        (
            is_in_place,
            "the resizer resizes in place too, where the chart's admission policies are installed. \
             Without them, and for growth that a running pod cannot make, it writes the pod template, \
             which restarts the pods; the --resize-fallback flags are left out",
        ),
        (
            flags.is_on("dry-run"),
            "it has --dry-run, so it resizes nothing today; `suspend: true` does the same",
        ),
        (
            flags.get("kubeconfig").is_some(),
            "it has --kubeconfig; apply the resizer in the cluster which that file names",
        ),
    ];
    differences
        .iter()
        .filter(|(applies, _)| *applies)
        .for_each(|(_, difference)| origin.warn(difference));
    let tolerance = Some("CPVPA, which does not undo a reset,".into());
    Ok(Setup { target, formulas, tolerance, is_in_place })
}

/// By container. One that is in the file replaces the same one in `--default-config` whole.
fn config(
    container: &Container<'_>,
    flags: &Flags,
    inputs: &Inputs,
) -> anyhow::Result<Map<String, Value>> {
    let parse = |source: &str, json: &str| -> anyhow::Result<Map<String, Value>> {
        refuse_template(json).with_context(|| source.to_owned())?;
        serde_json::from_str(json)
            .with_context(|| format!("CPVPA cannot read {source} as a JSON object"))
    };
    let defaults =
        flags.get("default-config").map(|json| parse("--default-config", json)).transpose()?;
    let Some(path) = flags.get("config-file") else {
        return defaults.context("it has neither --config-file nor --default-config");
    };
    match (container.file(Path::new(path), inputs)?, defaults) {
        (Ok(json), defaults) => {
            Ok(defaults.into_iter().flatten().chain(parse(path, &json)?).collect())
        }
        (Err(cause), Some(defaults)) => {
            container
                .workload
                .origin
                .warn(format_args!("using --default-config alone, as {cause}"));
            Ok(defaults)
        }
        (Err(cause), None) => bail!("there is no --default-config, and {cause}"),
    }
}

fn formula(path: &str, block: &Value, origin: &Origin) -> anyhow::Result<Formula> {
    let mut fields = Fields::parse(Tool::Cpvpa, path, &block.to_string())?;
    let mut amount = |key| match fields.take::<Value>(key, "a quantity")? {
        Value::Null => Ok(Amount::default()),
        value => {
            Amount::parse(&format!("{path}.{key}"), &spelled(&value)).map(Amount::in_thousandths)
        }
    };
    let (base, step, max) = (amount("base")?, amount("step")?, amount("max")?);
    let per_step = [
        (Term::Cores, fields.take("coresPerStep", "a whole number")?),
        (Term::Nodes, fields.take("nodesPerStep", "a whole number")?),
    ];
    if step.is_zero() != per_step.iter().all(|&(_, per_step)| per_step == 0) {
        fields.remark(format!(
            "{path} is a constant, as it needs both a step and nodesPerStep or coresPerStep to grow"
        ));
    }
    fields.finish().iter().for_each(|remark| origin.warn(remark));
    Ok(Formula { base, step, per_step: per_step.into(), max, ..Formula::default() }.tidied())
}

/// An old CPVPA applies `max` only to the amount by nodes, and takes the larger of that and the amount
/// by cores. A resizer's `max` would cut such a value at once.
fn as_capped_in(
    version: Option<[u32; 3]>,
    mut formula: Formula,
    path: &str,
    origin: &Origin,
) -> Formula {
    let Formula { base, max, .. } = &formula;
    let is_always_above = base.quantity > max.quantity;
    if max.is_zero() || !(formula.reads(Term::Cores) || is_always_above) {
        return formula;
    }
    let fault = "CPVPA before 0.8.4 applies max only to the amount by nodes";
    match version {
        None => origin.warn(format_args!(
            "its image shows no version. {fault}; if it is that old, remove {path}.max, or the \
             resizer may cut the value at once"
        )),
        Some(own) if own < CAPS_CORES_SINCE => {
            if is_always_above {
                formula.per_step.remove(&Term::Nodes);
            }
            let rest = if formula.reads(Term::Nodes) {
                ", and the amount by nodes has no cap either"
            } else {
                ""
            };
            origin.warn(format_args!("{fault}, so {path}.max is left out{rest}"));
            formula.max = Amount::default();
        }
        Some(_) => {}
    }
    formula.tidied()
}
