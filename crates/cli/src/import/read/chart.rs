//! The charts that install one of the tools, and how their values are recognized.

use serde_json::Value;

use super::{
    json::{entries, is_truthy, text},
    tool::Tool,
};

/// What the CoreDNS chart reads under `autoscaler`. CPA's own parameters come first.
pub(crate) const AUTOSCALER_KEYS: [&str; 20] = [
    "coresPerReplica",
    "nodesPerReplica",
    "includeUnschedulableNodes",
    "preventSinglePointFailure",
    "enabled",
    "min",
    "max",
    "customFlags",
    "affinity",
    "configmap",
    "extraContainers",
    "image",
    "livenessProbe",
    "nodeSelector",
    "podAnnotations",
    "podSecurityContext",
    "priorityClassName",
    "resources",
    "securityContext",
    "tolerations",
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Chart {
    Cpa,
    CoreDns,
    /// RKE2's copy of the CoreDNS chart.
    Rke2,
    MetricsServer,
}

impl Chart {
    const ALL: [Self; 4] = [Self::Cpa, Self::Rke2, Self::CoreDns, Self::MetricsServer];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Cpa => "cluster-proportional-autoscaler",
            Self::CoreDns => "coredns",
            Self::Rke2 => "rke2-coredns",
            Self::MetricsServer => "metrics-server",
        }
    }

    pub(crate) fn tool(self) -> Tool {
        if self == Self::MetricsServer { Tool::AddonResizer } else { Tool::Cpa }
    }

    /// From a name, a path or a URL, which may end in a version: `charts/coredns-1.40.0.tgz`.
    pub(crate) fn named(reference: &str) -> Option<Self> {
        let last = reference.trim_end_matches('/').rsplit('/').next()?;
        let is_version = |rest: &str| {
            let version = rest.strip_prefix(['-', ':']).map(|rest| rest.trim_start_matches('v'));
            rest.is_empty() || version.is_some_and(|v| v.starts_with(|c: char| c.is_ascii_digit()))
        };
        let is_named =
            |chart: &Self| last.rsplit_once(chart.name()).is_some_and(|(_, rest)| is_version(rest));
        Self::ALL.into_iter().find(is_named)
    }

    /// By keys that only this chart is likely to have.
    pub(crate) fn of_values(values: &Value) -> Option<Self> {
        if has_any(&values["config"], &["linear", "ladder"]) {
            Some(Self::Cpa)
        } else if has_any(&values["autoscaler"], &AUTOSCALER_KEYS[..2]) {
            Some(Self::core_dns(values))
        } else {
            has_any(&values["addonResizer"], &["nanny"]).then_some(Self::MetricsServer)
        }
    }

    /// Like [`Self::of_values`], but also by `autoscaler.enabled` or `addonResizer.enabled`. That is
    /// only a guess, as other charts have the same keys.
    pub(crate) fn suspected_of(values: &Value) -> Option<Self> {
        let autoscaler = &values["autoscaler"];
        let fits = || entries(autoscaler).all(|(key, _)| AUTOSCALER_KEYS.contains(&key));
        Self::of_values(values)
            .or_else(|| {
                (is_truthy(&autoscaler["enabled"]) && fits()).then(|| Self::core_dns(values))
            })
            .or_else(|| {
                is_truthy(&values["addonResizer"]["enabled"]).then_some(Self::MetricsServer)
            })
    }

    /// For a values file. Passing it to `import` says that it is for one of these charts, so weaker
    /// signs are enough.
    pub(crate) fn of_file(values: &Value) -> Option<Self> {
        Self::of_values(values)
            .or_else(|| has_any(&values["options"], &["target"]).then_some(Self::Cpa))
            .or_else(|| values["autoscaler"].is_object().then(|| Self::core_dns(values)))
            .or_else(|| values["addonResizer"].is_object().then_some(Self::MetricsServer))
    }

    /// For the values under `key` of a parent chart, which may be any alias.
    pub(crate) fn of_subchart(key: &str, values: &Value) -> Option<Self> {
        let named = Self::ALL.into_iter().find(|chart| chart.name() == key && values.is_object());
        let is_sure = |chart: &Self| match chart {
            Self::Cpa => has_any(&values["options"], &["target"]),
            Self::CoreDns | Self::Rke2 => {
                is_truthy(&values["autoscaler"]["enabled"])
                    && (key.to_lowercase().contains("dns")
                        || has_any(values, &["servers", "isClusterService"])
                        || has_any(&values["autoscaler"], &AUTOSCALER_KEYS[..4]))
            }
            Self::MetricsServer => key.contains("metrics") || Self::of_values(values).is_some(),
        };
        named.or_else(|| Self::suspected_of(values).filter(is_sure))
    }

    fn core_dns(values: &Value) -> Self {
        let image = text(&values["autoscaler"]["image"]["repository"]).unwrap_or_default();
        if image.starts_with("rancher/") { Self::Rke2 } else { Self::CoreDns }
    }
}

fn has_any(section: &Value, keys: &[&str]) -> bool {
    keys.iter().any(|&key| section.get(key).is_some())
}
