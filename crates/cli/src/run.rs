//! `run`: the operator's flags, logs and signals.

use std::{io::IsTerminal, net::SocketAddr};

use anyhow::Context;
use proportional_scaler_controller::{Config, LeaderElection, Timings};
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

/// kube logs each failed attempt; the operator reports the same faults once, with their remedy.
const DEFAULT_LOG_FILTER: &str = "info,kube=off";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to serve /metrics, /healthz and /readyz
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:8080")]
    http_address: SocketAddr,

    /// Serve only the scalers and resizers of this namespace; may be repeated [default: all namespaces]
    #[arg(long = "namespace", value_name = "NS", value_delimiter = ',', value_parser = dns_label)]
    namespaces: Vec<String>,

    /// Write only while holding a Lease, so that several replicas can run
    #[arg(long)]
    leader_elect: bool,

    /// The Lease's namespace [default: the pod's, or the kubeconfig's]
    #[arg(long, value_name = "NS", requires = "leader_elect", value_parser = dns_label)]
    leader_election_namespace: Option<String>,

    /// The Lease's name
    #[arg(
        long,
        value_name = "NAME",
        requires = "leader_elect",
        default_value = "proportional-scaler",
        value_parser = dns_subdomain
    )]
    leader_election_id: String,

    /// The guard's admission policies are installed for the namespaces that are served. The chart sets this
    #[arg(long)]
    admission_policies: bool,

    /// The form of log lines, which go to standard error. RUST_LOG sets their level
    #[arg(long, value_enum, default_value = "text")]
    log_format: LogFormat,

    /// Shorter timings for tests, as in lease=3s,nodes-grace=1s
    #[arg(long, hide = true)]
    timings: Option<Timings>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    start_logging(args.log_format)?;
    let config = Config {
        http_address: args.http_address,
        namespaces: args.namespaces.into_iter().collect(),
        leader_election: args.leader_elect.then_some(LeaderElection {
            namespace: args.leader_election_namespace,
            name: args.leader_election_id,
        }),
        admission_policies: args.admission_policies,
        timings: args.timings.unwrap_or_default(),
    };

    // One thread is enough for 5,000 nodes, and each further one costs memory.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(until_signalled(config));
    // A name lookup that hangs must not delay the exit.
    runtime.shutdown_background();
    outcome
}

/// The first signal starts a graceful shutdown, and the second exits at once.
async fn until_signalled(config: Config) -> anyhow::Result<()> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let mut next_signal = async || {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    };
    let (drain, drain_requested) = tokio::sync::oneshot::channel();
    let signals = async {
        next_signal().await;
        _ = drain.send(());
        next_signal().await;
    };
    tokio::select! {
        stopped = proportional_scaler_controller::run(config, Box::pin(async { _ = drain_requested.await })) => Ok(stopped?),
        () = signals => anyhow::bail!("stopped by a second signal, before all writes were done"),
    }
}

fn start_logging(format: LogFormat) -> anyhow::Result<()> {
    let wanted = std::env::var(EnvFilter::DEFAULT_ENV).unwrap_or_default();
    let filter = EnvFilter::try_new(format!("{DEFAULT_LOG_FILTER},{wanted}"))
        .with_context(|| format!("RUST_LOG={wanted:?} is not a filter, such as debug or warn"))?;
    let colour = std::io::stderr().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let logs = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_target(false)
        // Its report of a failed write would itself panic on a closed standard error.
        .log_internal_errors(false);
    match format {
        LogFormat::Text => logs.with_ansi(colour).init(),
        LogFormat::Json => logs.json().flatten_event(true).init(),
    }
    Ok(())
}

/// Names go into URLs, so they are checked here.
fn dns_label(name: &str) -> Result<String, &'static str> {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let fits = (1..=63).contains(&name.len()) && name.trim_matches('-') == name;
    if fits && name.chars().all(allowed) {
        return Ok(name.into());
    }
    Err("use up to 63 lower-case letters, digits and '-', with no '-' at either end")
}

fn dns_subdomain(name: &str) -> Result<String, &'static str> {
    if name.len() <= 253 && name.split('.').all(|label| dns_label(label).is_ok()) {
        return Ok(name.into());
    }
    Err("use up to 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end")
}
