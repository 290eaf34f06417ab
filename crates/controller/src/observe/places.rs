//! Which inputs are watched when there are too many.
//!
//! Namespaces take turns, and each names its oldest object's inputs first. The result depends only on
//! the objects that exist, and not on the order in which we met them, so a restart changes nothing.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    hash::Hash,
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, watch},
    time::sleep,
};

/// Makes a burst of edits one allotment.
const REST: Duration = Duration::from_millis(50);

/// The scaler or resizer that has an input. Older ones sort first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Claimant {
    pub(crate) created: Timestamp,
    pub(crate) namespace: Arc<str>,
    pub(crate) name: String,
}

/// A limited number of places for watches, each of which has a key `K`.
pub(super) struct Places<K> {
    limit: usize,
    state: Mutex<State<K>>,
    changed: Notify,
}

struct State<K> {
    /// A claim is for the first of its keys that has applied.
    claims: BTreeMap<(Claimant, u64), Vec<K>>,
    claims_made: u64,
    /// `None` until the first allotment.
    applicants: HashMap<K, watch::Sender<Option<bool>>>,
}

/// One object's need of a watch, until it is dropped.
pub(super) struct Claim<K> {
    places: Arc<Places<K>>,
    id: (Claimant, u64),
}

/// One watch's wish for a place, until it is dropped.
pub(super) struct Application<K: Eq + Hash> {
    places: Arc<Places<K>>,
    key: K,
    is_granted: watch::Receiver<Option<bool>>,
}

impl<K: Clone + Eq + Hash> Places<K> {
    pub(super) fn new(limit: usize) -> Arc<Self> {
        let state = State { claims: BTreeMap::new(), claims_made: 0, applicants: HashMap::new() };
        Arc::new(Self { limit, state: state.into(), changed: Notify::new() })
    }

    pub(super) fn claim(self: &Arc<Self>, claimant: &Claimant, keys: Vec<K>) -> Claim<K> {
        let id = self.change(|state| {
            state.claims_made += 1;
            let id = (claimant.clone(), state.claims_made);
            state.claims.insert(id.clone(), keys);
            id
        });
        Claim { places: self.clone(), id }
    }

    pub(super) fn apply(self: &Arc<Self>, key: K) -> Application<K> {
        let (sender, is_granted) = watch::channel(None);
        self.change(|state| state.applicants.insert(key.clone(), sender));
        Application { places: self.clone(), key, is_granted }
    }

    /// Never ends.
    pub(super) async fn allot_after_each_change(self: Arc<Self>) {
        loop {
            self.changed.notified().await;
            self.allot();
            sleep(REST).await;
        }
    }

    fn allot(&self) {
        let state = self.state.lock();
        let mut by_namespace = HashMap::<_, HashSet<_>>::new();
        let mut turns = Vec::new();
        for ((claimant, _), keys) in &state.claims {
            let named = by_namespace.entry(&claimant.namespace).or_default();
            let key = keys.iter().find(|key| state.applicants.contains_key(key));
            turns.extend(key.filter(|&key| named.insert(key)).map(|key| (named.len(), key)));
        }
        // The sort is stable, so within one turn the older object goes first.
        turns.sort_by_key(|&(turn, _)| turn);

        // A watch with no claim keeps a spare place, in case its user is only being replaced.
        let running = state.applicants.iter().filter(|(_, it)| *it.borrow() == Some(true));
        let mut granted = HashSet::new();
        for key in turns.into_iter().map(|(_, key)| key).chain(running.map(|(key, _)| key)) {
            if granted.len() < self.limit {
                granted.insert(key);
            }
        }
        for (key, applicant) in &state.applicants {
            let verdict = Some(granted.contains(key));
            applicant.send_if_modified(|told| std::mem::replace(told, verdict) != verdict);
        }
    }
}

impl<K> Places<K> {
    fn change<T>(&self, change: impl FnOnce(&mut State<K>) -> T) -> T {
        self.changed.notify_one();
        change(&mut self.state.lock())
    }
}

impl<K: Eq + Hash> Application<K> {
    /// Calls `on_refusal` if it has to wait for another watch to go.
    pub(super) async fn granted(&mut self, on_refusal: impl FnOnce()) {
        let verdict = self.is_granted.wait_for(Option::is_some).await.map(|verdict| *verdict);
        if let Ok(Some(false)) = verdict {
            on_refusal();
            _ = self.is_granted.wait_for(|verdict| *verdict == Some(true)).await;
        }
    }

    pub(super) async fn revoked(&mut self) {
        _ = self.is_granted.wait_for(|verdict| *verdict == Some(false)).await;
    }
}

impl<K> Drop for Claim<K> {
    fn drop(&mut self) {
        self.places.change(|state| state.claims.remove(&self.id));
    }
}

impl<K: Eq + Hash> Drop for Application<K> {
    fn drop(&mut self) {
        self.places.change(|state| state.applicants.remove(&self.key));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each claim is a namespace, a time of creation and a key.
    fn granted(limit: usize, claims: &[(&str, i64, char)]) -> String {
        let places = Places::new(limit);
        let (mut held, mut applications) = (Vec::new(), BTreeMap::new());
        for &(namespace, second, key) in claims {
            let created = Timestamp::from_second(second).unwrap();
            let claimant = Claimant { created, namespace: namespace.into(), name: "x".into() };
            held.push(places.claim(&claimant, vec![key]));
            applications.entry(key).or_insert_with(|| places.apply(key));
            places.allot();
        }
        applications.retain(|_, it| *it.is_granted.borrow() == Some(true));
        applications.into_keys().collect()
    }

    #[test]
    fn namespaces_share_evenly_and_the_oldest_wins_in_whatever_order_they_came() {
        let greedy =
            [("greedy", 1, 'a'), ("greedy", 2, 'b'), ("greedy", 3, 'c'), ("greedy", 4, 'd')];
        let others = [("dns", 8, 'x'), ("dns", 9, 'y'), ("late", 10, 'z'), ("late", 11, 'a')];
        let (mut claims, mut random) = ([greedy, others].concat(), fastrand::Rng::with_seed(1));
        for _ in 0..20 {
            random.shuffle(&mut claims);
            let by_limit = [2, 3, 4, 5, 6, 9].map(|limit| granted(limit, &claims));
            assert_eq!(by_limit, ["ax", "axz", "abxz", "abxyz", "abcxyz", "abcdxyz"]);
        }
    }
}
