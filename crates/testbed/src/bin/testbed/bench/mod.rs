//! The benchmark. One cluster is loaded once and only grows, so all runs at one size come before the next size.

mod figures;
mod fleet;
mod isolation;
mod kernel;
mod measures;
mod options;
mod ours;
mod peer;
mod requests;
mod shapes;
mod table;
mod targets;
mod tenant;

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use testbed::Cluster;

use figures::{Figure, Figures, Who};
use fleet::Fleet;
use isolation::Isolation;
use measures::{burst, churn, fan_out, heartbeats, latency, relist, single, start};
use options::Measure;
pub(crate) use options::Options;
use ours::Ours;
use peer::Peer;

/// The churn that counts towards the peak of memory. The long one is a measure of its own.
const SHORT_CHURN: Duration = Duration::from_secs(5);

/// What every measure works on.
struct Bench<'a> {
    options: &'a Options,
    cluster: &'a Cluster,
    fleet: Fleet<'a>,
    figures: Figures,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the benchmark runs only on Linux, as it reads /proc");
    for program in [&options.operator].into_iter().chain(&options.peer) {
        ensure!(program.is_file(), "there is no program at {}", program.display());
    }
    ensure!(options.wants_any_but(&[]), "--skip leaves nothing to measure");
    let isolation = options.peer.as_ref().map(|_| Isolation::enter()).transpose()?;

    progress("starting etcd and kube-apiserver");
    let builder = requests::USERS.iter().fold(Cluster::builder(), |b, user| b.admin(user));
    let cluster = builder.audit_only(&requests::USERS).try_start()?;
    cluster.install_crd(&options.operator);
    let peer = options.peer.as_deref().zip(isolation);
    let peer = peer.map(|(binary, within)| Peer::install(&cluster, binary, &within)).transpose()?;
    let fleet = Fleet::new(&cluster)?;
    let mut bench = Bench { options, cluster: &cluster, fleet, figures: Figures::default() };

    if options.wants(Measure::Growth) {
        bench.grow(options.nodes / 10, options.scalers / 10)?;
        bench.repeat("at a tenth of the size", Bench::run_tenth)?;
    }
    bench.grow(options.nodes, options.scalers)?;
    if options.wants_any_but(&[Measure::Churn, Measure::Tenants, Measure::Unrelated, Measure::Pods])
    {
        bench.repeat("at full size", |bench| bench.run_full(peer.as_ref()))?;
    }
    if options.wants(Measure::Churn) {
        churn::measure(&mut bench)?;
    }
    if options.wants(Measure::Tenants) {
        measures::tenants::measure(&mut bench)?;
    }
    if options.wants(Measure::Unrelated) {
        measures::unrelated::measure(&mut bench)?;
    }
    if options.wants(Measure::Pods) {
        measures::pods::measure(&mut bench)?;
    }
    progress("done");
    print!("{}", table::render(options, &bench.figures));
    Ok(())
}

impl Bench<'_> {
    /// An operator serves the new scalers once, so that the first run starts as the others do.
    fn grow(&mut self, nodes: usize, scalers: usize) -> Result<()> {
        progress(&format!("growing to {nodes} nodes and {scalers} scalers"));
        self.fleet.grow(nodes, scalers)?;
        self.fleet.add_resizers(scalers / 10, self.options.nodes);
        let ours = Ours::start(self)?;
        ours.await_quiet(self.cluster);
        ours.stop()
    }

    fn repeat(&mut self, what: &str, run: impl Fn(&mut Self) -> Result<()>) -> Result<()> {
        (1..=self.options.runs).try_for_each(|number| {
            progress(&format!("run {number} of {} {what}", self.options.runs));
            run(self)
        })
    }

    /// The same steps as a full run takes up to its heartbeats, so that the two compare.
    fn run_tenth(&mut self) -> Result<()> {
        let ours = Ours::start(self)?;
        fan_out::move_all(self, &ours)?;
        heartbeats::measure_cost(self, &[(Who::Tenth, &ours)])?;
        ours.stop()
    }

    fn run_full(&mut self, peer: Option<&Peer<'_>>) -> Result<()> {
        let options = self.options;
        if options.wants(Measure::FanOut) {
            fan_out::measure_floor(self)?;
        }
        if options.wants(Measure::Start) || options.wants(Measure::Latency) {
            single::measure(self)?;
        }
        let ours = start::ours(self)?;
        let peer = peer.map(|peer| start::peer(self, peer)).transpose()?;
        let mut contenders = vec![(Who::Ours, &**ours)];
        contenders.extend(peer.as_ref().map(|peer| (Who::Peer, peer)));

        // Always made: it rewrites every status, where refreshes of stale node figures would take minutes.
        let moved = fan_out::move_all(self, &ours)?;
        self.figures.record(Who::Ours, Figure::FanOut, moved);

        if options.wants(Measure::Idle) {
            heartbeats::measure_requests(self, &contenders)?;
        } else if options.wants(Measure::Heartbeat) || options.wants(Measure::Growth) {
            heartbeats::measure_cost(self, &contenders)?;
        }
        if options.wants(Measure::Burst) {
            burst::measure(self, &ours)?;
        }
        if options.wants(Measure::Latency) {
            latency::measure(self, &ours, peer.is_some());
        }
        if options.wants(Measure::Memory) {
            progress("churn");
            churn::churn(self, &ours, SHORT_CHURN);
            relist::force(self, &ours, &contenders);
            for (who, process) in &contenders {
                self.figures.record(*who, Figure::PeakMemory, kernel::peak_mebibytes(process)?);
            }
        }
        if peer.is_some() {
            peer::await_count(&self.fleet);
        }
        ours.stop()
    }
}

fn progress(message: &str) {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    eprintln!("[{:6.1} s] {message}", START.elapsed().as_secs_f64());
}
