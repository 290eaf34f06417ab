//! Programs that only some tests need, and skipping those tests where one cannot be had.

use std::path::PathBuf;
use std::{env, thread};

use anyhow::Result;

use super::{cache, conda_program, debian};

/// A program that is fetched on first use, or else taken from `PATH`.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the variants are the programs' own names")]
pub enum Tool {
    Actionlint,
    Helm,
    Helm3,
    Lua,
    Prometheus,
    Promtool,
    Registry,
}

impl Tool {
    /// Its path, or `None` after a [`skip`].
    #[track_caller]
    pub fn or_skip(self) -> Option<PathBuf> {
        let name = format!("{self:?}").to_lowercase();
        let error = match self.fetch(&name) {
            Ok(path) => return Some(path),
            Err(error) => error,
        };
        let path = env::var_os("PATH").unwrap_or_default();
        let found = env::split_paths(&path).map(|dir| dir.join(&name)).find(|file| file.is_file());
        if found.is_none() {
            skip(&format!("{name} is not on PATH and cannot be fetched: {error:#}"));
        }
        found
    }

    fn fetch(self, name: &str) -> Result<PathBuf> {
        match self {
            Self::Actionlint => conda_program("actionlint", name),
            Self::Helm => conda_program("kubernetes-helm=4.2", name),
            Self::Helm3 => conda_program("kubernetes-helm=3.19", "helm"),
            // Argo CD embeds this version of the language.
            Self::Lua => debian::program("lua5.1", "lua5.1"),
            Self::Registry => debian::program("docker-registry", "docker-registry"),
            Self::Prometheus => conda_program("prometheus", name),
            // conda-forge has none, and Debian split it from `prometheus` after release 12.
            Self::Promtool => {
                debian::program("promtool", name).or_else(|_| debian::program("prometheus", name))
            }
        }
    }
}

/// Says that the running test, which should now return, was skipped. Panics if `CI` is set.
#[track_caller]
pub fn skip(reason: &str) {
    assert!(env::var_os("CI").is_none(), "in CI no test may be skipped: {reason}");
    cache::progress(&format!("SKIPPED {}: {reason}", thread::current().name().unwrap_or("a test")));
}
