//! From set-ups to one scaler or resizer for each target, and to the steps that replace them.

use std::collections::{BTreeMap, HashMap};

use anyhow::ensure;

use super::{
    advice::{
        checks,
        cutover::{self, Grants},
        sizes::{Kept, Sizes},
    },
    emit::{self, Documents},
    read::{inputs::Inputs, source::Origin, target::Target},
    search::{Failures, Found, Setups},
    tools::{
        cpa,
        sizing::{self, Formulas},
    },
};
use crate::output;

pub(super) struct Converted {
    pub(super) documents: Documents,
    pub(super) steps: Vec<String>,
    pub(super) failures: Failures,
}

struct Conversion<'a> {
    inputs: &'a Inputs,
    documents: Documents,
    failures: Failures,
    grants: Grants,
}

/// Each tool that was replaced, and how to stop it.
type Stops<'a> = Vec<(&'a Origin, Vec<String>)>;

pub(super) fn run(setups: Setups, inputs: &Inputs, suspend: bool) -> anyhow::Result<Converted> {
    let Setups { scalers, resizers, failures } = setups;
    emit::check_room(scalers.iter().map(|found| &found.setup))?;
    let (documents, grants) = (Documents::new(suspend), Grants::default());
    let mut conversion = Conversion { inputs, documents, failures, grants };
    let (cpas, sizers) = (conversion.scalers(&scalers), conversion.resizers(&resizers));
    let Conversion { documents, failures, grants, .. } = conversion;

    // These apply to most set-ups, so each is given once, after the warnings about single ones.
    let mut steps = Vec::new();
    if !cpas.is_empty() {
        output::warn(
            "CPA scales down at once, and a scaler after 300 s, so that a wave of deleted nodes \
             costs no healthy pod; behavior.scaleDown.stabilizationWindowSeconds changes that",
        );
        if scalers.iter().any(|found| found.setup.differs_with_no_nodes()) {
            output::warn(
                "if no node counts, CPA drops to its lowest size, but a scaler keeps the replicas; \
                 set nodes.allowEmpty to do as CPA does",
            );
        }
        steps.extend(cutover::for_scalers(safe_lines(cpas, &failures), suspend));
    }
    if !sizers.is_empty() {
        output::warn(
            "a resizer does not follow each change of size: it grows after 30 s, to the size for a \
             cluster 25% larger, and shrinks after a day; headroom, growAfterSeconds and \
             shrinkAfterSeconds change that",
        );
        steps.extend(cutover::for_resizers(&grants, safe_lines(sizers, &failures), suspend));
    }
    Ok(Converted { documents, steps, failures })
}

/// A tool that was replaced only in part must go on running.
fn safe_lines(stops: Stops<'_>, failures: &Failures) -> Vec<String> {
    let lines = |(origin, lines): (&Origin, _)| match failures.include(origin) {
        true => {
            vec![format!("{}: leave it running, as part of it is not imported", origin.subject)]
        }
        false => lines,
    };
    stops.into_iter().flat_map(lines).collect()
}

impl Conversion<'_> {
    fn scalers<'a>(&mut self, all: &'a [Found<cpa::setup::Setup>]) -> Stops<'a> {
        let pairs = || {
            all.iter()
                .flat_map(|found| found.setup.targets.iter().map(move |target| (target, found)))
        };
        let mut by_target = HashMap::<_, Vec<_>>::new();
        pairs().for_each(|(target, found)| by_target.entry(target).or_default().push(found));

        let mut stops = Stops::new();
        for (target, first) in pairs() {
            let Some(group) = by_target.remove(target) else { continue };
            match self.scaler(target, first, &group[1..]) {
                Ok(()) => stops.extend(group.into_iter().map(|Found { origin, stop, .. }| {
                    let workload = checks::target(origin, target, stop, self.inputs);
                    (origin, stop.lines(workload.as_ref(), &Kept::default()))
                })),
                Err(error) => self.failures.add(group.iter().map(|found| &found.origin), error),
            }
        }
        stops
    }

    fn scaler(
        &mut self,
        target: &Target,
        first: &Found<cpa::setup::Setup>,
        others: &[&Found<cpa::setup::Setup>],
    ) -> anyhow::Result<()> {
        for other in others {
            other.origin.repeats(&first.origin, target, other.setup.scales_as(&first.setup))?;
        }
        let scaler = self.documents.add_scaler(&first.origin, target, &first.setup)?;
        checks::result(&first.origin, &scaler, self.inputs);
        Ok(())
    }

    /// Two sidecars may resize two containers of one target.
    fn resizers<'a>(&mut self, all: &'a [Found<sizing::Setup>]) -> Stops<'a> {
        let mut by_target = BTreeMap::<_, Vec<_>>::new();
        all.iter().for_each(|found| by_target.entry(&found.setup.target).or_default().push(found));

        let (mut stops, mut sizes) = (Stops::new(), Sizes::new(self.inputs.cluster.as_ref()));
        for (target, group) in by_target {
            let is_in_place = group[0].setup.is_in_place;
            let added = merged_formulas(&group).and_then(|formulas| {
                self.documents.add_resizer(&group[0].origin, target, &formulas, is_in_place)
            });
            let resizer = match added {
                Ok(resizer) => resizer,
                Err(error) => {
                    self.failures.add(group.iter().map(|found| &found.origin), error);
                    continue;
                }
            };
            checks::result(&group[0].origin, &resizer, self.inputs);
            self.grants.add(target, &resizer, is_in_place);
            for Found { origin, setup, stop } in group {
                let workload = checks::target(origin, target, stop, self.inputs);
                workload.iter().for_each(|workload| checks::containers(origin, setup, workload));
                let kept = sizes.compare(
                    origin,
                    setup,
                    &resizer,
                    workload.as_ref(),
                    stop.restarts(target),
                );
                stops.push((origin, stop.lines(workload.as_ref(), &kept)));
            }
        }
        stops
    }
}

fn merged_formulas(group: &[&Found<sizing::Setup>]) -> anyhow::Result<Formulas> {
    let mut merged = BTreeMap::<_, (&Origin, &sizing::Formula)>::new();
    for Found { origin, setup, .. } in group {
        ensure!(
            setup.is_in_place == group[0].setup.is_in_place,
            "{origin}: of this and {}, only one resizes {} in place, and a resizer has one \
             updateMode; import one of the two, and add the other's containers to it",
            group[0].origin.subject,
            setup.target,
        );
        let shared = setup.formulas.iter().filter_map(|(key, formula)| {
            let &(first, theirs) = merged.get(key)?;
            Some((first, key, theirs == formula))
        });
        // A value on which the two differ comes first.
        if let Some((first, key, alike)) = shared.min_by_key(|&(.., alike)| alike) {
            origin.repeats(first, format_args!("{} of {}", key.container, setup.target), alike)?;
        }
        merged.extend(setup.formulas.iter().map(|(key, formula)| (key, (origin, formula))));
    }
    Ok(merged.into_iter().map(|(key, (_, formula))| (key.clone(), formula.clone())).collect())
}
