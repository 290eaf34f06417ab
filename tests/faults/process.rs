//! Starting, stopping, and the bounds of the HTTP server.

use std::{
    fs,
    io::{ErrorKind, Read, Write},
    net::TcpStream,
    thread::sleep,
    time::Instant,
};

use testbed::{Operator, PATIENCE, Signal, Verdict, Webhook, eventually_eq, run};

use crate::scene::{App, BINARY, Scene, window};

/// An operator whose write of 2 replicas is held up in admission, and which has been told to stop.
fn stopping_during_a_write(scene: &Scene) -> (Webhook, App, Operator) {
    let webhook = scene.webhook(scene.namespace);
    webhook.judge(|_| Verdict::Hang);
    let app = scene.app("web", 1, window(0));
    let operator = scene.operator("drain=1h,request-timeout=1h").start();
    eventually_eq("the writes under way", || webhook.requests().len(), 1);
    operator.signal(Signal::TERM);
    operator.await_log("shutting down");
    (webhook, app, operator)
}

/// All that the server sends before it closes the connection.
fn reply(mut stream: &TcpStream) -> String {
    let mut text = String::new();
    stream.set_read_timeout(Some(PATIENCE)).expect("a timeout");
    let error = stream.read_to_string(&mut text).err().map(|error| error.kind());
    assert!(matches!(error, None | Some(ErrorKind::ConnectionReset)), "{error:?}");
    text
}

#[test]
fn sigterm_finishes_the_write_and_saves_its_history() {
    let scene = Scene::new("drain", 2);
    let (webhook, app, operator) = stopping_during_a_write(&scene);
    drop(webhook);
    assert!(operator.await_exit().success());
    assert_eq!(scene.replicas(&app.target), 2);
    assert_eq!(scene.status(&app.scaler)["history"]["memory"]["replicas"], 2);
}

#[test]
fn a_second_signal_ends_the_process_at_once() {
    let scene = Scene::new("abort", 2);
    let (_webhook, _, operator) = stopping_during_a_write(&scene);
    operator.signal(Signal::INT);
    assert_eq!(operator.await_exit().code(), Some(1));
    assert!(operator.logs().contains("second signal"));
}

#[test]
fn a_start_that_cannot_work_gives_the_remedy() {
    let scene = Scene::new("start", 0);
    let empty = scene.dir().join("empty-kubeconfig");
    fs::write(&empty, "").unwrap();
    let mut command = scene.command(BINARY);
    let output =
        run(command.args(["run", "--http-address", "127.0.0.1:0"]).env("KUBECONFIG", empty), "");
    assert!(!output.success && output.stderr.contains("export KUBECONFIG=FILE"), "{output:?}");

    let operator = scene.operator("").start();
    let taken = operator.address().to_string();
    let output = run(scene.command(BINARY).args(["run", "--http-address", &taken]), "");
    assert!(!output.success && output.stderr.contains("another --http-address"), "{output:?}");
}

#[test]
fn the_http_server_bounds_headers_and_connections() {
    let scene = Scene::new("http", 0);
    let operator = scene.operator("").start();
    let send = |text: &str| {
        let mut stream = TcpStream::connect(operator.address()).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    };

    let padded =
        |bytes| send(&format!("GET /healthz HTTP/1.1\r\nPad: {}\r\n\r\n", "a".repeat(bytes)));
    assert!(reply(&padded(8_000)).starts_with("HTTP/1.1 200"));
    assert!(reply(&padded(40_000)).starts_with("HTTP/1.1 431"));

    let slow: Vec<_> = (0..40).map(|_| send("GET /healthz HTTP/1.1\r\n")).collect();
    assert_eq!(operator.get("/healthz").code, 200);
    let finish = |mut stream: &TcpStream| {
        // The server may have closed it already.
        _ = stream.write_all(b"\r\n");
        reply(stream)
    };
    assert_eq!(finish(&slow[0]), "", "the oldest connection made room");
    assert!(finish(&slow[39]).starts_with("HTTP/1.1 200"));
    assert_eq!(reply(&slow[38]), "", "a header that never ends is given up");
}

#[test]
fn a_window_that_ends_during_a_freeze_waits_for_the_nodes_that_came_back() {
    let scene = Scene::new("freeze", 4);
    let app = scene.app("web", 4, window(3600));
    let operator = scene.operator("").start();
    let [freeze, thaw] = [Signal::STOP, Signal::CONT].map(|it| {
        let operator = &operator;
        move || operator.signal(it)
    });
    let ends = scene.interrupt_a_window(&app, [4, 1], freeze, thaw);

    let frozen = scene.set_nodes(5);
    // The window runs out meanwhile. Its timer and the new nodes are then due at once.
    sleep(ends.saturating_duration_since(Instant::now()));
    thaw();
    scene.await_rise_without_a_cut(&app, frozen, 5);
}
