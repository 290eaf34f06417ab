//! Reduces each container that runs a tool, and each release of a chart that installs one, to the
//! set-up that the tool would run with.

use std::collections::HashSet;

use anyhow::{anyhow, bail};

use super::{
    advice::stop::Stop,
    read::{
        chart::Chart,
        container::Container,
        inputs::Inputs,
        json::is_truthy,
        release::Release,
        source::{Origin, Source},
        survey::Survey,
        tool::Tool,
        traces,
    },
    tools::{addon_resizer, cpa, cpvpa, sizing},
};
use crate::output;

const ONE_RELEASE_A_FILE: &str = "Each values file is one whole release. For layered files, \
    import the output of `helm get values RELEASE -o yaml`.";

#[derive(Default)]
pub(super) struct Setups {
    pub(super) scalers: Vec<Found<cpa::setup::Setup>>,
    pub(super) resizers: Vec<Found<sizing::Setup>>,
    pub(super) failures: Failures,
}

pub(super) struct Found<S> {
    pub(super) origin: Origin,
    pub(super) setup: S,
    pub(super) stop: Stop,
}

/// What could not be imported. It is reported last, and hides nothing else.
#[derive(Default)]
pub(super) struct Failures {
    errors: Vec<anyhow::Error>,
    origins: HashSet<Origin>,
}

struct Search<'a> {
    inputs: &'a Inputs,
    wants_resizers: bool,
    release_name: Option<&'a str>,
    release_name_was_used: bool,
    found: Setups,
}

/// `release_name` is for values files, which have none.
pub(super) fn run(survey: &Survey, release_name: Option<&str>) -> anyhow::Result<Setups> {
    let mut search = Search {
        inputs: &survey.inputs,
        wants_resizers: survey.resizers,
        release_name,
        release_name_was_used: false,
        found: Setups::default(),
    };
    for workload in survey.workloads() {
        let workload = workload.unpack()?;
        for container in Container::all(&workload) {
            if let Err(error) = search.container(&container) {
                search.found.fail(&workload.origin, error);
            }
        }
    }
    for source in &survey.releases {
        let source = source.unpack()?;
        if is_eks_add_on(&source) {
            source.origin.warn(
                "passed over, as these are the settings of an EKS add-on, whose autoscaler is no \
                 CPA; docs/guides/platforms.md shows how a scaler takes over",
            );
        } else if let Err(error) = search.values(&source) {
            search.found.fail(&source.origin, error);
        }
    }
    if release_name.is_some() && !search.release_name_was_used {
        output::warn(
            "--release has no effect: it is for a values file of the CoreDNS or metrics-server chart",
        );
    }
    search.found.drop_possible_layers();
    Ok(search.found)
}

impl Search<'_> {
    fn container(&mut self, container: &Container<'_>) -> anyhow::Result<()> {
        let (origin, inputs) = (&container.workload.origin, self.inputs);
        let stop = || Stop::of_container(container);
        match container.tool {
            Tool::Cpa => {
                self.found.add_scaler(origin, cpa::workload::setup(container, inputs)?, stop())
            }
            tool if !self.wants_resizers => pass_over(origin, tool),
            Tool::AddonResizer => {
                self.found.add_resizer(origin, addon_resizer::setup(container, inputs)?, stop());
            }
            Tool::Cpvpa => self.found.add_resizer(origin, cpvpa::setup(container, inputs)?, stop()),
        }
        Ok(())
    }

    fn values(&mut self, source: &Source) -> anyhow::Result<()> {
        let is_file = source.origin.is_values_file;
        let wanted = |chart: Chart| self.wants_resizers || !chart.tool().resizes();
        let releases = Release::all(source, self.release_name, wanted, self.inputs)?;

        let mut found = false;
        for release in &releases {
            self.release_name_was_used |= is_file && release.chart != Chart::Cpa;
            found |= self.release(release).unwrap_or_else(|error| {
                self.found.fail(&release.origin, error);
                true
            });
        }
        // A parent chart may hold more than the subcharts that were read.
        let subcharts = releases.iter().map(|release| release.key.as_deref());
        if let Some(read) = subcharts.collect::<Option<Vec<_>>>() {
            found |= traces::warn(source, &read, self.wants_resizers);
        }
        match (is_file && !found, releases.is_empty()) {
            (false, _) => Ok(()),
            (true, true) => bail!("it has no kind, and sets up no CPA as a chart's values"),
            (true, false) => bail!("these values turn no autoscaler on"),
        }
    }

    /// Returns whether the values turn a tool on.
    fn release(&mut self, release: &Release) -> anyhow::Result<bool> {
        let (origin, stop) = (&release.origin, || Stop::of_release(release));
        let added = match release.chart {
            Chart::Cpa => Some(cpa::chart::setup(release)?)
                .map(|setup| self.found.add_scaler(origin, setup, stop())),
            Chart::CoreDns | Chart::Rke2 => cpa::coredns::setup(release)?
                .map(|setup| self.found.add_scaler(origin, setup, stop())),
            Chart::MetricsServer if self.wants_resizers => addon_resizer::chart::setup(release)?
                .map(|setup| self.found.add_resizer(origin, setup, stop())),
            Chart::MetricsServer => is_truthy(&release.values["addonResizer"]["enabled"])
                .then(|| pass_over(origin, Tool::AddonResizer)),
        };
        Ok(added.is_some())
    }
}

impl Setups {
    fn add_scaler(&mut self, origin: &Origin, setup: cpa::setup::Setup, stop: Stop) {
        setup.differences().for_each(|difference| origin.warn(difference));
        self.scalers.push(Found { origin: origin.clone(), setup, stop });
    }

    fn add_resizer(&mut self, origin: &Origin, setup: sizing::Setup, stop: Stop) {
        self.resizers.push(Found { origin: origin.clone(), setup, stop });
    }

    fn fail(&mut self, origin: &Origin, error: anyhow::Error) {
        let error = match origin.is_values_file {
            true => anyhow!("{origin}: {error:#}\n{ONE_RELEASE_A_FILE}"),
            false => anyhow!("{origin}: {error:#}"),
        };
        self.failures.add([origin], error);
    }

    /// A values file that makes no sense alone may be a layer over another, whose result would then be
    /// wrong.
    fn drop_possible_layers(&mut self) {
        let failed = self.failures.origins.iter().filter(|origin| origin.is_values_file);
        let failed: Vec<_> = failed.cloned().collect();
        let may_be_wrong =
            |origin: &Origin| origin.is_values_file && failed.iter().any(|layer| layer != origin);
        let scalers = self.scalers.extract_if(.., |found| may_be_wrong(&found.origin));
        let resizers = self.resizers.extract_if(.., |found| may_be_wrong(&found.origin));
        for origin in scalers.map(|found| found.origin).chain(resizers.map(|found| found.origin)) {
            let error = anyhow!("{origin}: left out, as the values that failed may change these");
            self.failures.add([&origin], error);
        }
    }
}

impl Failures {
    pub(super) fn add<'a>(
        &mut self,
        origins: impl IntoIterator<Item = &'a Origin>,
        error: anyhow::Error,
    ) {
        self.origins.extend(origins.into_iter().cloned());
        self.errors.push(error);
    }

    pub(super) fn include(&self, origin: &Origin) -> bool {
        self.origins.contains(origin)
    }

    /// One error, which has them all.
    pub(super) fn into_result(self) -> anyhow::Result<()> {
        let errors: Vec<_> = self.errors.iter().map(|error| format!("{error:#}")).collect();
        if errors.is_empty() { Ok(()) } else { Err(anyhow!(errors.join("\nerror: "))) }
    }
}

fn pass_over(origin: &Origin, tool: Tool) {
    origin.warn(format_args!("its {tool} is passed over; --resizers converts it"));
}

/// The CoreDNS add-on's configuration values, or an add-on as `aws eks describe-addon` prints it.
fn is_eks_add_on(source: &Source) -> bool {
    let value = &source.value;
    source.origin.is_values_file
        && (value["autoScaling"].is_object() && Chart::of_file(value).is_none()
            || [value, &value["addon"]].iter().any(|add_on| add_on["addonName"].is_string()))
}
