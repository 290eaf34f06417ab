//! What the two soaks share: an operator, a seed and a length of time.

use std::path::PathBuf;

use anyhow::{Result, ensure};

#[derive(clap::Args)]
pub(crate) struct Trial {
    /// The proportional-scaler binary
    pub(crate) operator: PathBuf,
    /// Chooses what happens, the sizes and the pauses [default: random]
    #[arg(long)]
    seed: Option<u64>,
    /// For how long to start new faults or events
    #[arg(long, default_value_t = 600)]
    pub(crate) seconds: u32,
}

impl Trial {
    /// Returns the seed, which it announces so that a run that is cut short can be repeated.
    pub(crate) fn begin(&self) -> Result<u64> {
        let Self { operator, seconds, .. } = self;
        ensure!(
            operator.is_file(),
            "there is no operator at {}: run `make build`",
            operator.display()
        );
        let seed = self.seed.unwrap_or_else(|| fastrand::u32(..).into());
        println!("Seed {seed}, for {seconds} s");
        Ok(seed)
    }
}
