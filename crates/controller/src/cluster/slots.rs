//! The order of requests across all objects: changes to targets, then reports, then routine reads.
//!
//! Admission can hold a request for half a minute. Such a request moves from its slot to a separate
//! allowance, of which one namespace gets only a share, so that its webhook cannot hold up the others.

use std::{
    collections::{HashMap, VecDeque},
    pin::{Pin, pin},
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use futures::FutureExt;
use parking_lot::Mutex;
use tokio::{sync::oneshot, time::timeout};

const SLOTS: usize = 16;
/// A request that takes longer is slow.
const PATIENCE: Duration = Duration::from_secs(1);
const SLOW_REQUESTS: usize = 64;
/// In slots and slow ones together, so that all can move to the allowance.
const REQUESTS_OF_A_NAMESPACE: usize = SLOW_REQUESTS / 2;

/// What a request is for, most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Priority {
    /// Writing a target, or a read that a decision is waiting for.
    Target,
    Status,
    Event,
    /// Work that can wait: reading a target in case it has changed, or resizing one pod of many.
    Poll,
}

#[derive(Clone, Default)]
pub(crate) struct Slots(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    waiting: [VecDeque<Waiter>; Priority::ALL.len()],
    in_slots: [usize; Priority::ALL.len()],
    slow: usize,
    /// The requests in flight, for each namespace that has any.
    namespaces: HashMap<Arc<str>, usize>,
}

struct Waiter {
    namespace: Arc<str>,
    slot: oneshot::Sender<Slot>,
}

/// A place in the queue, and the future of its slot. Dropping it gives the place up.
pub(crate) struct Ticket {
    priority: Priority,
    slot: oneshot::Receiver<Slot>,
}

/// The right to make one request now.
pub(crate) struct Slot {
    slots: Slots,
    namespace: Arc<str>,
    priority: Priority,
    is_slow: bool,
}

impl Priority {
    const ALL: [Self; 4] = [Self::Target, Self::Status, Self::Event, Self::Poll];

    /// A quarter of each limit is kept for targets, so that a sudden change never waits for a report.
    fn share_of(self, limit: usize) -> usize {
        if self == Self::Target { limit } else { limit * 3 / 4 }
    }
}

impl Slots {
    pub(crate) const MOST_IN_FLIGHT: usize = SLOTS + SLOW_REQUESTS;

    pub(crate) fn enqueue(&self, priority: Priority, namespace: &Arc<str>) -> Ticket {
        let (sender, slot) = oneshot::channel();
        let waiter = Waiter { namespace: namespace.clone(), slot: sender };
        self.0.lock().waiting[priority as usize].push_back(waiter);
        self.admit();
        Ticket { priority, slot }
    }

    fn admit(&self) {
        while let Some((priority, Waiter { namespace, slot })) = self.take_next() {
            _ = slot.send(Slot { slots: self.clone(), namespace, priority, is_slow: false });
        }
    }

    /// Books a slot for the first waiter that may have one.
    fn take_next(&self) -> Option<(Priority, Waiter)> {
        let mut state = self.0.lock();
        loop {
            let (priority, place) = Priority::ALL
                .into_iter()
                .find_map(|priority| Some((priority, state.first_in_line(priority)?)))?;
            let waiter = state.waiting[priority as usize].remove(place)?;
            if !waiter.slot.is_closed() {
                state.in_slots[priority as usize] += 1;
                *state.namespaces.entry(waiter.namespace.clone()).or_default() += 1;
                return Some((priority, waiter));
            }
        }
    }
}

impl State {
    fn first_in_line(&self, priority: Priority) -> Option<usize> {
        let in_slots: usize = self.in_slots.iter().sum();
        // Each priority may have one slot whatever the others do, so that none starves.
        if in_slots >= priority.share_of(SLOTS) && self.in_slots[priority as usize] > 0 {
            return None;
        }
        // A request that finds no room in the allowance stays in its slot. A namespace then gets only
        // one, so that a few cannot take them all.
        let has_room = self.slow + in_slots < priority.share_of(SLOW_REQUESTS);
        let limit = if has_room { priority.share_of(REQUESTS_OF_A_NAMESPACE) } else { 1 };
        self.waiting[priority as usize].iter().position(|waiter| {
            let in_flight = self.namespaces.get(&waiter.namespace).copied().unwrap_or_default();
            in_flight < limit || waiter.slot.is_closed()
        })
    }
}

impl Ticket {
    pub(crate) fn priority(&self) -> Priority {
        self.priority
    }
}

impl Future for Ticket {
    type Output = Slot;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Slot> {
        match self.slot.poll_unpin(context) {
            Poll::Ready(Ok(slot)) => Poll::Ready(slot),
            // If the queue is gone, the operator is ending.
            Poll::Ready(Err(_)) | Poll::Pending => Poll::Pending,
        }
    }
}

impl Slot {
    /// Boxed, so that a thousand futures that wait do not each carry a request's state.
    pub(crate) fn run<T>(mut self, request: impl Future<Output = T>) -> impl Future<Output = T> {
        Box::pin(async move {
            let mut request = pin!(request);
            while !self.is_slow {
                match timeout(PATIENCE, &mut request).await {
                    Ok(reply) => return reply,
                    Err(_) => self.move_to_allowance(),
                }
            }
            request.await
        })
    }

    /// Keeps the slot if the allowance is full.
    fn move_to_allowance(&mut self) {
        {
            let mut state = self.slots.0.lock();
            if state.slow >= SLOW_REQUESTS {
                return;
            }
            self.is_slow = true;
            state.in_slots[self.priority as usize] -= 1;
            state.slow += 1;
        }
        self.slots.admit();
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        {
            let state = &mut *self.slots.0.lock();
            *(if self.is_slow {
                &mut state.slow
            } else {
                &mut state.in_slots[self.priority as usize]
            }) -= 1;
            let in_flight = state.namespaces.entry(self.namespace.clone()).or_default();
            *in_flight -= 1;
            if *in_flight == 0 {
                state.namespaces.remove(&self.namespace);
            }
        }
        self.slots.admit();
    }
}

#[cfg(test)]
mod tests {
    use super::{Priority::*, *};

    fn enqueue(slots: &Slots, count: usize, priority: Priority, namespace: &str) -> Vec<Ticket> {
        (0..count).map(|_| slots.enqueue(priority, &namespace.into())).collect()
    }

    fn admitted(tickets: &mut Vec<Ticket>) -> Vec<Slot> {
        let mut slots = Vec::new();
        tickets.retain_mut(|ticket| ticket.now_or_never().map(|s| slots.push(s)).is_none());
        slots
    }

    /// Starts requests that never end, for as long as there is room for more.
    fn hang(slots: &Slots, priority: Priority, namespace: &str) -> (Vec<Slot>, Vec<Ticket>) {
        let (mut hanging, mut tickets) = (Vec::new(), enqueue(slots, 100, priority, namespace));
        for _ in 0..10 {
            let mut started = admitted(&mut tickets);
            started.iter_mut().for_each(Slot::move_to_allowance);
            hanging.append(&mut started);
        }
        (hanging, tickets)
    }

    fn count(slots: &[Slot]) -> [usize; 4] {
        Priority::ALL.map(|priority| slots.iter().filter(|slot| slot.priority == priority).count())
    }

    #[test]
    fn targets_go_before_statuses_and_statuses_before_polls_but_none_starves() {
        let slots = Slots::default();
        let enqueue = |priority| enqueue(&slots, 20, priority, "a");
        let mut tickets: Vec<_> = [Poll, Status, Target].into_iter().flat_map(enqueue).collect();
        let rounds = [(); 3].map(|()| count(&admitted(&mut tickets)));
        assert_eq!(rounds[0], [3, 1, 0, 12]);
        assert_eq!(rounds[1], [14, 1, 0, 1]);
        assert_eq!(rounds[2], [3, 8, 0, 1]);
    }

    #[test]
    fn a_dropped_ticket_takes_no_slot() {
        let slots = Slots::default();
        enqueue(&slots, 100, Target, "a").into_iter().rev().for_each(drop);
        assert_eq!(admitted(&mut enqueue(&slots, 100, Target, "a")).len(), SLOTS);
    }

    #[test]
    fn namespaces_whose_requests_hang_share_the_allowance_and_leave_slots_for_the_others() {
        let slots = Slots::default();
        let tenants = ["a", "b", "c", "d"].map(|namespace| hang(&slots, Target, namespace));
        assert_eq!(tenants.each_ref().map(|(hanging, _)| hanging.len()), [32, 32, 1, 1]);
        let mut tickets = enqueue(&slots, 2, Target, "dns");
        assert_eq!([(); 2].map(|()| admitted(&mut tickets).len()), [1, 1]);
    }

    #[test]
    fn statuses_that_hang_leave_room_for_the_targets_of_their_namespace() {
        let slots = Slots::default();
        let (statuses, _waiting) = hang(&slots, Status, "a");
        assert_eq!((statuses.len(), hang(&slots, Target, "a").0.len()), (24, 8));
    }

    #[test]
    fn requests_in_flight_are_bounded_and_all_room_comes_back() {
        let slots = Slots::default();
        let tenants: Vec<_> = (0..30).map(|it| hang(&slots, Target, &it.to_string())).collect();
        let in_flight: usize = tenants.iter().map(|(hanging, _)| hanging.len()).sum();
        assert_eq!(in_flight, Slots::MOST_IN_FLIGHT);
        drop(tenants);
        let state = slots.0.lock();
        assert_eq!((state.slow, state.in_slots, state.namespaces.len()), (0, [0; 4], 0));
    }
}
