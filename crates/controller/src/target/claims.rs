//! Which objects of one kind want to write which target. The oldest gets to.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;

use crate::{observe::ObjectKey, report::ObjectId, trigger::Trigger};

#[derive(Clone, Default)]
pub(super) struct Claims(Arc<Mutex<HashMap<ObjectKey, Vec<Arc<Claimant>>>>>);

/// Lasts until it is dropped.
pub(super) struct Claim {
    claims: Claims,
    target: ObjectKey,
    claimant: Arc<Claimant>,
}

struct Claimant {
    id: Arc<ObjectId>,
    trigger: Trigger,
}

impl Claims {
    /// `trigger` fires when another claim on the target comes or goes.
    pub(super) fn claim(&self, target: ObjectKey, id: Arc<ObjectId>, trigger: &Trigger) -> Claim {
        let claimant = Arc::new(Claimant { id, trigger: trigger.clone() });
        let mut claims = self.0.lock();
        let claimants = claims.entry(target.clone()).or_default();
        claimants.iter().for_each(|other| other.trigger.fire());
        claimants.push(claimant.clone());
        Claim { claims: self.clone(), target, claimant }
    }
}

impl Claim {
    /// The name of the object that gets to write the target, if that is another.
    pub(super) fn older_claimant(&self) -> Option<String> {
        let claims = self.claims.0.lock();
        let ids = claims.get(&self.target)?.iter().map(|claimant| &claimant.id);
        let oldest = ids.min_by_key(|id| (id.created, &id.name))?;
        (oldest.name != self.claimant.id.name).then(|| oldest.name.clone())
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut claims = self.claims.0.lock();
        let Some(claimants) = claims.get_mut(&self.target) else { return };
        claimants.retain(|claimant| !Arc::ptr_eq(claimant, &self.claimant));
        claimants.iter().for_each(|other| other.trigger.fire());
        if claimants.is_empty() {
            claims.remove(&self.target);
        }
    }
}
