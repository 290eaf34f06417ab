//! What `/readyz` waits for.

use parking_lot::Mutex;
use tokio::sync::watch;

#[derive(Default)]
pub(crate) struct Probes(Mutex<Vec<(String, Requirement)>>);

/// Something that must have happened once. A later outage does not make the operator unready.
#[derive(Clone, Default)]
pub(crate) struct Requirement(watch::Sender<bool>);

impl Probes {
    /// `/readyz` answers with `until_met` until the requirement is met.
    pub(crate) fn require(&self, until_met: impl Into<String>) -> Requirement {
        let requirement = Requirement::default();
        self.0.lock().push((until_met.into(), requirement.clone()));
        requirement
    }

    /// Ends once all that is required by now has been met.
    pub(crate) fn met(&self) -> impl Future<Output = ()> + use<> {
        let all: Vec<_> = self.0.lock().iter().map(|(_, it)| it.0.subscribe()).collect();
        async {
            for mut requirement in all {
                _ = requirement.wait_for(|&is_met| is_met).await;
            }
        }
    }

    pub(super) fn missing(&self) -> Option<String> {
        let requirements = self.0.lock();
        let unmet = requirements.iter().find(|(_, requirement)| !*requirement.0.borrow());
        unmet.map(|(message, _)| message.clone())
    }
}

impl Requirement {
    pub(crate) fn meet(&self) {
        self.0.send_replace(true);
    }
}
