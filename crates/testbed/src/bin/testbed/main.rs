//! Runs the operator on a local control plane, for people rather than tests.

mod bench;
mod demo;
mod playground;
mod pod_soak;
mod showroom;
mod soak;
mod trial;

use std::path::PathBuf;

use clap::Parser;

/// Runs the operator on a local control plane.
#[derive(Parser)]
#[command(name = "testbed")]
enum Command {
    /// Grow, jitter and shrink a cluster under the examples, and check every count
    Demo {
        /// The proportional-scaler binary
        operator: PathBuf,
    },
    /// Run the examples until Ctrl-C
    Cluster {
        /// The proportional-scaler binary
        operator: PathBuf,
    },
    /// Mix faults with node churn under two operators, and check every write
    Soak(soak::Args),
    /// Replace nodes, roll out and set quotas under the examples, and check that no pod is lost
    SoakPods(pod_soak::Args),
    /// Resize the running cluster that KUBECONFIG names
    Resize {
        /// The number of nodes, up to Kubernetes' own limit of 5000
        #[arg(value_parser = clap::value_parser!(u16).range(..=5000))]
        nodes: u16,
    },
    /// Measure the operator on a large cluster, and print a Markdown table (Linux only)
    Bench(bench::Options),
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Demo { operator } => demo::run(&operator),
        Command::Cluster { operator } => playground::run(&operator),
        Command::Soak(args) => soak::run(&args),
        Command::SoakPods(args) => pod_soak::run(&args),
        Command::Resize { nodes } => playground::resize(nodes.into()),
        Command::Bench(options) => bench::run(&options),
    }
}
