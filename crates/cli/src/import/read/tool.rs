//! The tools that `import` replaces, and how each is recognized.

use std::fmt::{self, Display};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tool {
    Cpa,
    AddonResizer,
    Cpvpa,
}

impl Tool {
    const ALL: [Self; 3] = [Self::Cpa, Self::AddonResizer, Self::Cpvpa];

    pub(crate) fn resizes(self) -> bool {
        self != Self::Cpa
    }

    /// By flags that no other program has together, since images are mirrored under any name.
    pub(crate) fn of_command(words: &[String]) -> Option<Self> {
        let flags: Vec<_> = words.iter().filter_map(|word| split_flag(word)).collect();
        let count = |names: &[&str]| {
            names.iter().filter(|&name| flags.iter().any(|(flag, _)| flag == name)).count()
        };
        let names_workload = |word: &String| {
            let value = word.rsplit('=').next().unwrap_or_default().to_lowercase();
            ["deployment/", "daemonset/", "replicaset/", "statefulset/"]
                .iter()
                .any(|kind| value.starts_with(kind))
        };
        if count(&["target", "configmap", "default-params"]) >= 2 {
            Some(Self::Cpa)
        } else if count(&["deployment"]) == 1
            && (count(&["extra-cpu", "extra-memory", "estimator"]) >= 1
                || words.iter().any(|word| word.ends_with("pod_nanny")))
        {
            Some(Self::AddonResizer)
        } else {
            let has_config = count(&["default-config", "config-file"]) >= 1;
            (has_config && count(&["target"]) == 1 && words.iter().any(names_workload))
                .then_some(Self::Cpvpa)
        }
    }

    /// By the name of its image or chart.
    pub(crate) fn named_in(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| {
            let names: &[&str] = match tool {
                Self::Cpa => &["cluster-proportional-autoscaler"],
                Self::AddonResizer => &["addon-resizer", "addon_resizer"],
                Self::Cpvpa => &["cpvpa", "cluster-proportional-vertical-autoscaler"],
            };
            names.iter().any(|name| text.contains(name))
        })
    }

    /// By the name of one of its parameters, however a wrapper spells it: `dns_nodes_per_replica`.
    pub(crate) fn configured_in(text: &str) -> Option<Self> {
        let letters = text.to_ascii_lowercase().replace(['-', '_'], "");
        Self::ALL.into_iter().find(|tool| {
            let names: &[&str] = match tool {
                Self::Cpa => {
                    &["nodesperreplica", "coresperreplica", "nodestoreplicas", "corestoreplicas"]
                }
                Self::AddonResizer => &["nannyconfiguration", "podnanny"],
                Self::Cpvpa => &["nodesperstep", "coresperstep"],
            };
            names.iter().any(|name| letters.contains(name))
        })
    }
}

impl Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cpa => "CPA",
            Self::AddonResizer => "addon-resizer",
            Self::Cpvpa => "CPVPA",
        })
    }
}

/// A flag's name, and its value if it is attached.
pub(crate) fn split_flag(word: &str) -> Option<(String, Option<&str>)> {
    let flag = word.strip_prefix("--").or_else(|| word.strip_prefix('-'))?;
    let (name, value) = flag.split_once('=').map_or((flag, None), |(n, v)| (n, Some(v)));
    (!name.is_empty()).then(|| (name.replace('_', "-"), value))
}
