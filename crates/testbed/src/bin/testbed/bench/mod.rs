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
mod tenant;

use std::sync::LazyLock;
use std::time::Instant;

use anyhow::{Result, ensure};
use testbed::Cluster;

use figures::Figures;
use fleet::Fleet;
use isolation::Isolation;
use measures::{churn, growth, load, nodes_file, policies, resize, tenants};
use options::Measure;
pub(crate) use options::Options;
use ours::Ours;
use peer::Peer;

type Procedure<'a> = &'a dyn Fn(&mut Bench<'_>) -> Result<()>;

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
    ensure!(options.wants_any(), "--skip leaves nothing to measure");
    let isolation = options.peer.as_ref().map(|_| Isolation::enter()).transpose()?;

    progress("starting etcd and kube-apiserver");
    let builder = requests::USERS.iter().fold(Cluster::builder(), |b, user| b.admin(user));
    let cluster = builder.audit_only(&requests::USERS).admission_policies().try_start()?;
    cluster.install_crd(&options.operator);
    let peer = options.peer.as_deref().zip(isolation);
    let peer = peer.map(|(binary, within)| Peer::install(&cluster, binary, &within)).transpose()?;
    let fleet = Fleet::new(&cluster)?;
    let mut bench = Bench { options, cluster: &cluster, fleet, figures: Figures::default() };

    if options.wants(Measure::Growth) {
        bench.grow(options.nodes / 10, options.scalers / 10)?;
        bench.repeat("at a tenth of the size", |bench| growth::measure(bench, growth::TENTH))?;
    }
    bench.grow(options.nodes, options.scalers)?;
    // Those that leave something behind come last.
    let measures: [(Measure, Procedure<'_>); _] = [
        (Measure::Growth, &|it| it.repeat("at full size", |it| growth::measure(it, growth::WHOLE))),
        (Measure::Load, &|it| {
            it.repeat("of the whole load", |it| load::measure(it, peer.as_ref()))
        }),
        (Measure::NodesFile, &nodes_file::measure),
        (Measure::Churn, &churn::measure),
        (Measure::Tenants, &tenants::measure),
        (Measure::Resize, &resize::measure),
        (Measure::Policies, &policies::measure),
    ];
    let mut wanted = measures.iter().filter(|(measure, _)| options.wants(*measure));
    let outcome = wanted.try_for_each(|(_, measure)| measure(&mut bench));
    println!(
        "{} nodes and {} scalers\n\n{}",
        options.nodes,
        options.scalers,
        bench.figures.table()
    );
    outcome
}

impl Bench<'_> {
    /// An operator serves the new scalers once, so that the first run starts as the others do.
    fn grow(&mut self, nodes: usize, scalers: usize) -> Result<()> {
        progress(&format!("growing to {nodes} nodes and {scalers} scalers"));
        self.fleet.grow(nodes, scalers)?;
        self.fleet.add_resizers(scalers / 10, self.options.nodes);
        let ours = Ours::start(self)?;
        measures::fan_out::move_all(self, &ours)?;
        ours.stop()
    }

    fn repeat(&mut self, what: &str, mut run: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        (1..=self.options.runs).try_for_each(|number| {
            progress(&format!("run {number} of {} {what}", self.options.runs));
            run(self)
        })
    }
}

fn progress(message: &str) {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    eprintln!("[{:6.1} s] {message}", START.elapsed().as_secs_f64());
}
