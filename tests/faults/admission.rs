//! Admission webhooks that hang until their timeout.

use std::time::{Duration, Instant};

use testbed::eventually;

use crate::scene::{Scene, log_lines, window};

#[test]
fn there_is_a_leader_and_it_scales_while_every_write_takes_four_seconds() {
    /// How long one renewal lets a leader write.
    const CLAIM: Duration = Duration::from_secs(10);
    let scene = Scene::new("slow-admission", 3);
    let app = scene.app("web", 1, window(0));
    let _webhook = scene.hanging_webhook(scene.namespace, 4);
    // Longer than a read may take, as is a webhook's default of 10 s with the default timings.
    let operator = (scene.operator("request-timeout=3s"))
        .args(&["--leader-elect", "--leader-election-namespace", scene.namespace])
        .start();
    operator.await_log("leading");

    // A loaded machine may cost a term, but not every one.
    let mut term = (0, Instant::now());
    let length_of_term = || {
        let changes = log_lines(&operator, "leading") + log_lines(&operator, "lost the Lease");
        if changes != term.0 || changes.is_multiple_of(2) {
            term = (changes, Instant::now());
        }
        term.1.elapsed()
    };
    eventually("a term that outlasts one claim", length_of_term, |length| *length > CLAIM);
    scene.await_writes(&app, &[3]);
    scene.await_condition(&app.scaler, "Ready", "Reconciled");
}
