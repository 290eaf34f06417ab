//! How to stop one tool, and keep it stopped, without disturbing its target.

use serde_json::{Value, json};

use super::{owner, sizes::Kept};
use crate::import::read::{
    chart::Chart,
    container::Container,
    json::{items, spelled},
    release::Release,
    target::Target,
    tool::Tool,
};

/// No namespace has capitals, so a command that is pasted unchanged fails.
const NAMESPACE_PLACEHOLDER: &str = "NAMESPACE";

pub(crate) struct Stop {
    tool: Tool,
    subject: String,
    running: Option<Running>,
    helm: Option<Helm>,
    installer: Option<String>,
}

/// The workload that runs the tool.
struct Running {
    kind: String,
    name: String,
    namespace: Option<String>,
    /// Its list and its name, if the tool's container shares a pod with others.
    sidecar: Option<(&'static str, String)>,
}

enum Helm {
    /// A known chart, and where its values stand if it is a subchart.
    Values(Chart, Option<String>),
    /// A known chart by its label, which does not tell whether it is a subchart.
    Labelled(Chart),
    /// Any other chart, with its label if it has one.
    Other(Option<String>),
    /// The chart of the target, for a tool that bears no mark of Helm. Not every chart labels all
    /// that it installs.
    OfTarget(Option<String>),
}

impl Stop {
    /// Warns of what would make the steps fail.
    pub(crate) fn of_container(container: &Container<'_>) -> Self {
        let (tool, workload) = (container.tool, container.workload);
        let (origin, metadata) = (&workload.origin, &workload.value["metadata"]);
        if workload.value["spec"]["replicas"] == 0 {
            origin.warn("it has 0 replicas, so it scales nothing today");
        }
        let installer = owner::installer(metadata);
        if let Some(installer) = &installer {
            origin.warn(format_args!(
                "{installer} installs it, and may bring {tool} back; turn it off there"
            ));
        }
        let running = Running {
            kind: workload.kind().unwrap_or_default().to_lowercase(),
            name: workload.name().into(),
            namespace: workload.namespace.clone(),
            sidecar: container
                .is_sidecar()
                .then(|| (container.list, spelled(&container.spec["name"]))),
        };
        let helm = owner::helm_chart(metadata).map(|label| {
            match label.and_then(Chart::named).filter(|chart| chart.tool() == tool) {
                Some(chart) => Helm::Labelled(chart),
                None => Helm::Other(label.map(str::to_owned)),
            }
        });
        Self { tool, subject: origin.subject.clone(), running: Some(running), helm, installer }
    }

    pub(crate) fn of_release(release: &Release) -> Self {
        let (tool, subject) = (release.chart.tool(), release.origin.subject.clone());
        if let Some(key) = release.key.as_ref().filter(|_| release.values["enabled"] == false) {
            release.origin.warn(format_args!(
                "its subchart has enabled: false under {key}, so it may scale nothing today"
            ));
        }
        let helm = Some(Helm::Values(release.chart, release.key.clone()));
        Self { tool, subject, running: None, helm, installer: None }
    }

    pub(super) fn is_sidecar(&self) -> bool {
        self.running.as_ref().is_some_and(|own| own.sidecar.is_some())
    }

    /// Whether stopping the tool causes a rollout of its target, because the tool is its sidecar. For
    /// a tool found in chart values, that is assumed.
    pub(crate) fn restarts(&self, target: &Target) -> bool {
        self.running.as_ref().is_none_or(|own| {
            own.sidecar.is_some()
                && (&own.namespace, &own.name) == (&target.namespace, &target.name)
                && own.kind.eq_ignore_ascii_case(target.kind)
        })
    }

    /// `target` is its workload, if that can be seen.
    pub(crate) fn lines(&self, target: Option<&Value>, kept: &Kept) -> Vec<String> {
        let Self { tool, subject, .. } = self;
        let mut lines = Vec::from_iter(self.running.as_ref().map(|own| own.command(subject, kept)));
        if self.running.as_ref().is_some_and(|own| own.namespace.is_none()) {
            lines.push(format!(
                "(Replace {NAMESPACE_PLACEHOLDER} with the namespace of {subject}.)"
            ));
        }
        let of_target = target.and_then(|target| owner::helm_chart(&target["metadata"]));
        let of_target = of_target.map(|label| Helm::OfTarget(label.map(str::to_owned)));
        let helm = self.helm.as_ref().or(of_target.as_ref()).map(|helm| helm.change(*tool, kept));
        let installer = self.installer.as_ref().map(|name| format!("turn it off in {name}"));
        lines.extend(helm.into_iter().chain(installer).map(|how| format!("{subject}: {how}")));
        lines
    }
}

impl Running {
    fn command(&self, subject: &str, kept: &Kept) -> String {
        let quote = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
        let namespace = self.namespace.as_deref().unwrap_or(NAMESPACE_PLACEHOLDER);
        let (kubectl, object) = (
            format!("kubectl -n {}", quote(namespace)),
            quote(&format!("{}/{}", self.kind, self.name)),
        );
        match (&*self.kind, &self.sidecar) {
            ("deployment" | "statefulset" | "daemonset", Some((list, name))) => {
                let mut pod = json!({});
                let deleted = json!({"name": name, "$patch": "delete"});
                let raised =
                    kept.resources.iter().filter(|_| kept.is_raised).map(|(name, resources)| {
                        ("containers", json!({"name": name, "resources": resources}))
                    });
                for (list, entry) in [(*list, deleted)].into_iter().chain(raised) {
                    pod[list] = items(&pod[list]).cloned().chain([entry]).collect();
                }
                let patch = json!({"spec": {"template": {"spec": pod}}}).to_string();
                format!("{kubectl} patch {object} -p '{}'", patch.replace('\'', r"'\''"))
            }
            (_, Some((_, name))) => format!("remove the container {name} from {subject}"),
            ("deployment" | "statefulset", None) => {
                format!("{kubectl} scale {object} --replicas=0")
            }
            (_, None) => format!("delete {subject}"),
        }
    }
}

impl Helm {
    fn change(&self, tool: Tool, kept: &Kept) -> String {
        let kept = match Vec::from_iter(kept.resources.values())[..] {
            [resources] => resources.to_string(),
            _ => "the requests and limits that the target has now".into(),
        };
        let hold_the_target = match tool.resizes() {
            true => format!(
                "set the target's resources to {kept} in the same change, or the chart may reset them"
            ),
            false => {
                "set the target's count (often replicaCount) to the CURRENT count in the same \
                      change, or the chart may cut it to its default"
                    .into()
            }
        };
        let named = |label: &Option<String>| {
            label.as_ref().map_or("its chart".into(), |label| format!("the chart {label}"))
        };
        let (place, chart) = match self {
            Self::Values(chart, None) => (String::new(), chart),
            Self::Values(chart, Some(key)) => (format!("under {key}, "), chart),
            Self::Labelled(chart) => {
                (format!("in the values of the chart {}, ", chart.name()), chart)
            }
            Self::Other(label) => {
                return format!(
                    "in the values of {}, turn {tool} off. If that chart installs the target too, \
                     {hold_the_target}",
                    named(label)
                );
            }
            Self::OfTarget(label) => {
                return format!(
                    "Helm installs its target. If {} installs {tool} too, turn that off in the \
                     values, and {hold_the_target}",
                    named(label)
                );
            }
        };
        place + &match chart {
            // Uninstalling a parent chart would take its other workloads along.
            Chart::Cpa if matches!(self, Self::Values(_, None)) => {
                "set replicaCount to 0, or uninstall the release".into()
            }
            Chart::Cpa => "set replicaCount to 0".into(),
            // With the autoscaler off, the chart would set `replicas` at every upgrade.
            Chart::CoreDns | Chart::Rke2 => {
                "leave autoscaler.enabled true, and set hpa.enabled to true. With both, the chart \
                 makes neither a CPA nor an HPA, and leaves the replicas to the scaler"
                    .into()
            }
            Chart::MetricsServer => format!(
                "in one change, set addonResizer.enabled to false and resources to {kept}; \
                 otherwise the chart resets them. That upgrade is all it takes, with no kubectl \
                 patch. Helm 4 needs --force-conflicts"
            ),
        }
    }
}
