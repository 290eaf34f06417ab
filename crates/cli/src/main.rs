//! The `proportional-scaler` binary.

mod autoscaler;
mod fit;
mod import;
mod live;
mod manifest;
mod output;
mod picture;
mod plan;
mod rehearsal;
mod run;
mod simulate;
mod trace;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use clap_complete::Shell;

/// Sizes Kubernetes workloads in proportion to the cluster.
#[derive(Parser)]
#[command(name = "proportional-scaler", version)]
enum Command {
    /// Run the operator, in the cluster that kubectl would use or else in the pod's own
    #[command(
        after_help = "Example:\n  proportional-scaler run --namespace kube-system --leader-elect"
    )]
    Run(Box<run::Args>),
    /// Print the scaler's CustomResourceDefinition
    #[command(
        after_help = "Example:\n  proportional-scaler crd --all | kubectl apply --server-side -f -"
    )]
    Crd {
        /// Print the resizer's too
        #[arg(long)]
        all: bool,
    },
    /// Check scalers and resizers, and show what they recommend or would change
    #[command(after_help = plan::EXAMPLES)]
    Plan(plan::Args),
    /// Replay a history of cluster size through a scaler or a resizer
    Simulate(Box<simulate::Args>),
    /// Learn a resizer's formulas from what a workload really used
    #[command(after_help = fit::EXAMPLES)]
    Fit(Box<fit::Args>),
    /// Make scalers and resizers from the set-ups of older autoscalers
    #[command(after_help = import::EXAMPLES)]
    Import(import::Args),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(proportional-scaler completions bash)")]
    Completions {
        /// The shell that will read it
        shell: Shell,
    },
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(args) => run::run(*args),
        Command::Crd { all } => print_crds(all),
        Command::Plan(args) => plan::run(&args),
        Command::Simulate(args) => simulate::run(&args),
        Command::Fit(args) => fit::run(&args),
        Command::Import(args) => import::run(&args),
        Command::Completions { shell } => print_completions(shell),
    };
    output::exit_code(outcome)
}

fn print_crds(all: bool) -> anyhow::Result<()> {
    let mut documents = vec![serde_saphyr::to_string(&proportional_scaler_api::scaler::crd())?];
    if all {
        documents.push(serde_saphyr::to_string(&proportional_scaler_api::resizer::crd())?);
    }
    output::print(&documents.join("---\n"))
}

fn print_completions(shell: Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), env!("CARGO_BIN_NAME"), &mut script);
    output::print(&String::from_utf8(script)?)
}
