//! A thread for the probes and the Lease, so that neither waits for decisions.

use std::{thread, time::Duration};

use tokio::{runtime, sync::oneshot, time::sleep};

use crate::error::Error;

/// No burst of decisions keeps the other tasks waiting nearly this long.
pub(crate) const STUCK_AFTER: Duration = Duration::from_secs(60);
/// That time is counted in ticks, so that a pause of the whole process is only one of them.
const TICKS: u32 = 12;

/// Runs what `start` returns on a thread and a runtime of its own.
pub(crate) async fn on_own_thread<F: Future<Output = Result<(), Error>>>(
    start: impl FnOnce() -> F + Send + 'static,
) -> Result<(), Error> {
    let died = |cause: &dyn ToString| Error::TaskDied(cause.to_string());
    let (sender, outcome) = oneshot::channel();
    let run = move || {
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| died(&error))?;
        let outcome = runtime.block_on(async { start().await });
        // A credential plugin that hangs must not keep the process from ending.
        runtime.shutdown_background();
        outcome
    };
    let thread = thread::Builder::new().name("vitals".into());
    thread.spawn(move || sender.send(run()).is_ok()).map_err(|error| died(&error))?;
    outcome.await.map_err(|_| died(&"the thread of the probes and the Lease panicked"))?
}

/// Ends once `decisions` has run no task for `limit`. A process in that state must neither pass its
/// liveness probe nor keep the Lease.
pub(crate) async fn until_stuck(decisions: runtime::Handle, limit: Duration) -> Error {
    let (mut ping, mut missed) = (decisions.spawn(async {}), 0);
    while missed < TICKS {
        sleep(limit / TICKS).await;
        if ping.is_finished() {
            (ping, missed) = (decisions.spawn(async {}), 0);
        } else {
            missed += 1;
        }
    }
    let error = Error::TaskDied(format!("the thread that decides has been stuck for {limit:?}"));
    // That thread may never get to report it.
    tracing::error!(%error, "giving up the Lease and the probes");
    error
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    const QUICK: Duration = Duration::from_millis(10);

    #[tokio::test]
    async fn a_blocked_thread_holds_nothing_up_and_is_found_out() {
        let (decisions, (sender, found_out)) =
            (runtime::Handle::current(), std::sync::mpsc::channel());
        let mut vitals = Box::pin(on_own_thread(move || async move {
            let error = until_stuck(decisions, QUICK).await;
            sender.send(()).unwrap();
            Err(error)
        }));
        assert!((&mut vitals).now_or_never().is_none());
        found_out.recv_timeout(Duration::from_secs(60)).unwrap();
        assert!(vitals.await.unwrap_err().to_string().contains("stuck"));
    }

    #[tokio::test]
    async fn a_thread_that_runs_its_tasks_is_not_stuck() {
        let watch = until_stuck(runtime::Handle::current(), QUICK);
        assert!(tokio::time::timeout(10 * QUICK, watch).await.is_err());
    }
}
