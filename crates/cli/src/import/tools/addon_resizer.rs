//! addon-resizer, also called the pod nanny: its flags, and the configuration that overrides them.

pub(crate) mod chart;

use std::path::Path;

use anyhow::{Context, bail, ensure};
use scaling_core::resize::{Field, Key, Resource};
use serde_json::Value;

use super::sizing::{self, Amount, Formula, Formulas, Setup, Term};
use crate::{
    import::read::{
        container::Container,
        flags::{Flags, Grammar},
        inputs::Inputs,
        json::{entries, text},
        slips::suggestion,
        source::Origin,
        target::Target,
        tool::Tool,
    },
    manifest,
};

/// Of the 1.8 line and the 2.x line together.
const FLAGS: Grammar = Grammar {
    tool: Tool::AddonResizer,
    settings: &[
        "acceptance-offset",
        "address",
        "config-dir",
        "container",
        "cpu",
        "deployment",
        "estimator",
        "extra-cpu",
        "extra-memory",
        "extra-storage",
        "healthcheck-address",
        "kubeconfig",
        "leader-election-lease-duration",
        "leader-election-renew-deadline",
        "leader-election-retry-period",
        "memory",
        "minClusterSize",
        "namespace",
        "nanny-config-map-name",
        "pod",
        "recommendation-offset",
        "scale-down-delay",
        "scale-up-delay",
        "scaling-mode",
        "storage",
        "threshold",
    ],
    switches: &["expose-metrics", "leader-election-enable", "run-on-control-plane", "use-metrics"],
    polling: &["poll-period"],
};
/// The flag and the key of the configuration, for the base and for the step.
const SETTINGS: [(Resource, [(&str, &str); 2]); 2] = [
    (Resource::Cpu, [("cpu", "baseCPU"), ("extra-cpu", "cpuPerNode")]),
    (Resource::Memory, [("memory", "baseMemory"), ("extra-memory", "memoryPerNode")]),
];
const KEYS: [&str; 6] =
    ["apiVersion", "kind", "baseCPU", "cpuPerNode", "baseMemory", "memoryPerNode"];
/// Each with the field that comes nearest.
const DAMPING: [(&str, &str); 5] = [
    ("threshold", "headroom"),
    ("acceptance-offset", "headroom"),
    ("recommendation-offset", "headroom"),
    ("scale-up-delay", "growAfterSeconds"),
    ("scale-down-delay", "shrinkAfterSeconds"),
];
pub(crate) const CONFIG_VERSION: &str = "nannyconfig/v1alpha1";
pub(crate) const CONFIG_KIND: &str = "NannyConfiguration";
/// How addon-resizer spells a setting that is absent.
const ABSENT: &str = "MISSING";

pub(crate) fn setup(container: &Container<'_>, inputs: &Inputs) -> anyhow::Result<Setup> {
    let (flags, origin) =
        (container.flags(&FLAGS, "MY_POD_NAMESPACE")?, &container.workload.origin);
    let config = match (flags.get("nanny-config-map-name"), flags.get("config-dir")) {
        (Some(name), _) => match inputs.config_map(flags.get("namespace"), name)? {
            Some(data) => Ok(text(&data[CONFIG_KIND]).unwrap_or_default().into()),
            None => Err(format!("ConfigMap {name} {}", inputs.not_found())),
        },
        (None, Some(folder)) => container.file(&Path::new(folder).join(CONFIG_KIND), inputs)?,
        (None, None) => Ok(String::new()),
    };
    let config = config.and_then(|yaml| {
        manifest::parse_value(CONFIG_KIND, &yaml).map_err(|error| error.to_string())
    });
    let config = config.unwrap_or_else(|cause| {
        origin.warn(format_args!("using the flags alone, as {cause}"));
        Value::Null
    });
    let is_version_2 =
        container.image_tag().is_some_and(|tag| tag.trim_start_matches('v').starts_with("2."));
    let default_offset = (is_version_2 && flags.get("acceptance-offset").is_none()).then_some("20");
    translate(&flags.with("acceptance-offset", default_offset), &config, origin)
}

pub(crate) fn translate(flags: &Flags, config: &Value, origin: &Origin) -> anyhow::Result<Setup> {
    let name = flags.get("deployment").context("it has no --deployment")?.into();
    let target =
        Target { namespace: flags.get("namespace").map(str::to_owned), kind: "Deployment", name };
    let mut formulas = formulas(flags, usable(config, origin), term(flags, origin)?, origin)?;
    match flags.get("estimator").unwrap_or("linear") {
        "linear" if flags.get("minClusterSize").is_some() => {
            origin.warn("the linear estimator ignores --minClusterSize, so it is left out");
        }
        "linear" => {}
        "exponential" => {
            let size = flags.get("minClusterSize").unwrap_or("16");
            let size = (size.parse().ok().filter(|&size| size >= 2)).with_context(|| {
                format!("addon-resizer refuses the minClusterSize {size:?}; make it a whole number from 2")
            })?;
            sizing::set_minimum(&mut formulas, size)?;
            origin.warn(format_args!(
                "the exponential estimator rounds the size up in steps of 50%, and a resizer adds \
                 headroom instead; minClusterSize {size} becomes each value's min"
            ));
        }
        other => {
            bail!("addon-resizer knows only the estimators linear and exponential, not {other:?}")
        }
    }

    let is_set = |flag| flags.get(flag).filter(|&value| !matches!(value, "0" | "0s"));
    for (flag, field) in DAMPING {
        if let Some(value) = is_set(flag) {
            origin
                .warn(format_args!("--{flag}={value} is left out; a resizer has {field} instead"));
        }
    }
    if flags.get("storage").is_some_and(|storage| storage != ABSENT) {
        origin.warn(
            "--storage and --extra-storage are left out: addon-resizer writes them as `storage`, \
             which no container can have, with the step of memory. A resizer can set \
             ephemeral-storage",
        );
    }
    if flags.get("kubeconfig").is_some() {
        origin.warn("it has --kubeconfig; apply the resizer in the cluster which that file names");
    }
    let tolerance = ["threshold", "acceptance-offset"]
        .into_iter()
        .find_map(|flag| Some(format!("--{flag}={}", is_set(flag)?)));
    Ok(Setup { target, formulas, tolerance, is_in_place: false })
}

/// The request and the limit are always equal.
fn formulas(
    flags: &Flags,
    config: &Value,
    term: Term,
    origin: &Origin,
) -> anyhow::Result<Formulas> {
    let container = flags.get("container").unwrap_or("pod-nanny");
    let mut formulas = Formulas::new();
    for (resource, [base, step]) in SETTINGS {
        // A key beats its flag, unless it has the value that stands for absent.
        let amount = |(flag, key): (&str, &str), absent: &str| {
            let from_flag = flags.get(flag).filter(|&value| value != absent);
            match (text(&config[key]).filter(|&value| value != absent), from_flag) {
                (Some(value), _) => Amount::parse(key, value).map(Some),
                (None, Some(value)) => {
                    if config[key] == "0" {
                        origin.warn(format_args!(
                            "addon-resizer takes {key}: \"0\" for absent, so --{flag} wins"
                        ));
                    }
                    Amount::parse(&format!("--{flag}"), value).map(Some)
                }
                (None, None) => Ok(None),
            }
        };
        let step = amount(step, "0")?.unwrap_or_default();
        let Some(base) = amount(base, ABSENT)? else {
            if !step.is_zero() {
                origin.warn(format_args!(
                    "{} has a step but no base, so addon-resizer leaves it alone",
                    resource.as_str()
                ));
            }
            continue;
        };
        let formula =
            Formula { base, step, per_step: [(term, 1)].into(), ..Formula::default() }.tidied();
        let keys =
            [Field::Requests, Field::Limits].map(|field| Key::new(container, field, resource));
        formulas.extend(keys.map(|key| (key, formula.clone())));
    }
    ensure!(
        !formulas.is_empty(),
        "it has neither --cpu nor --memory, and no {CONFIG_KIND} with baseCPU or baseMemory, so it resizes nothing"
    );
    Ok(formulas)
}

fn term(flags: &Flags, origin: &Origin) -> anyhow::Result<Term> {
    match flags.get("scaling-mode").unwrap_or("node-proportional") {
        "node-proportional" => Ok(Term::Nodes),
        "container-proportional" => {
            origin.warn(match flags.is_on("use-metrics") {
                true => "it counts all pods, and the resizer leaves out those that have finished",
                false => {
                    "it counts containers, and the resizer counts pods; with two containers \
                          in the average pod, make inputsPerStep 0.5"
                }
            });
            Ok(Term::Pods)
        }
        other => bail!("addon-resizer knows no --scaling-mode {other:?}"),
    }
}

/// addon-resizer goes on with its flags alone if it cannot decode its configuration.
fn usable<'a>(config: &'a Value, origin: &Origin) -> &'a Value {
    let not_text = KEYS.iter().find(|&key| !(config[key].is_string() || config[key].is_null()));
    let fault = match not_text {
        _ if config.is_null() => return config,
        Some(key) => format!("{key}: {} is not text; it needs a unit or quotes", config[key]),
        None if config["apiVersion"] != CONFIG_VERSION || config["kind"] != CONFIG_KIND => {
            format!("it needs apiVersion: {CONFIG_VERSION} and kind: {CONFIG_KIND}")
        }
        None => {
            for (key, _) in entries(config).filter(|(key, _)| !KEYS.contains(key)) {
                let hint = suggestion(key, &KEYS);
                origin.warn(format_args!("addon-resizer ignores {key}, so it is left out{hint}"));
            }
            return config;
        }
    };
    origin.warn(format_args!("addon-resizer ignores the whole {CONFIG_KIND}, as {fault}"));
    &Value::Null
}
