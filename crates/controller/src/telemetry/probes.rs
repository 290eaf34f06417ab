//! What `/readyz` waits for.

use parking_lot::Mutex;
use tokio::sync::watch;

#[derive(Default)]
pub(crate) struct Probes(Mutex<Vec<(String, Requirement)>>);

/// Something that must have happened once. A later outage does not make the operator unready.
#[derive(Clone, Default)]
pub(crate) struct Requirement(watch::Sender<Progress>);

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    #[default]
    UnderWay,
    Failing,
    Met,
}

impl Probes {
    /// `/readyz` answers with `until_met` until the requirement is met.
    pub(crate) fn require(&self, until_met: impl Into<String>) -> Requirement {
        let requirement = Requirement::default();
        self.0.lock().push((until_met.into(), requirement.clone()));
        requirement
    }

    /// Ends once all that is required by now has been met, or has failed once.
    pub(crate) fn attempted(&self) -> impl Future<Output = ()> + use<> {
        let all: Vec<_> = self.0.lock().iter().map(|(_, it)| it.0.subscribe()).collect();
        async {
            for mut requirement in all {
                _ = requirement.wait_for(|&progress| progress != Progress::UnderWay).await;
            }
        }
    }

    pub(super) fn missing(&self) -> Option<String> {
        let requirements = self.0.lock();
        let unmet = requirements.iter().find(|(_, it)| *it.0.borrow() != Progress::Met);
        unmet.map(|(message, _)| message.clone())
    }
}

impl Requirement {
    pub(crate) fn meet(&self) {
        self.0.send_replace(Progress::Met);
    }

    pub(crate) fn note_failure(&self) {
        self.0.send_modify(|progress| *progress = Progress::Failing.max(*progress));
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_failure_counts_as_an_attempt_but_neither_meets_a_requirement_nor_undoes_one() {
        let probes = Probes::default();
        let [nodes, scalers] = ["nodes", "scalers"].map(|name| probes.require(name));
        let state = || (probes.attempted().now_or_never().is_some(), probes.missing());
        nodes.meet();
        nodes.note_failure();
        assert_eq!(state(), (false, Some("scalers".into())));
        scalers.note_failure();
        assert_eq!(state(), (true, Some("scalers".into())));
        scalers.meet();
        assert_eq!(state(), (true, None));
    }
}
