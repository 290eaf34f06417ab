//! The images that a real node has, built with no registry.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::Cluster;
use crate::process::stdout_of;

/// As boot.sh has it.
pub(super) const BUSYBOX: &str = "localhost/busybox:static";
/// As the chart has it.
const OPERATOR: &str = concat!("localhost/proportional-scaler:", env!("CARGO_PKG_VERSION"));
const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

pub(super) fn build_busybox(cluster: &Cluster, busybox: &Path, archive: &Path) -> Result<()> {
    let context = tempfile::tempdir_in(cluster.dir())?;
    fs::copy(busybox, context.path().join("busybox"))?;
    let recipe = "FROM scratch\nCOPY busybox /\nCMD [\"/busybox\", \"sleep\", \"infinity\"]\n";
    build(cluster, context.path(), recipe, BUSYBOX, archive)
}

/// The project's Dockerfile with `binary` in place of its first stage, and the shared libraries of a debug build.
pub(super) fn build_operator(cluster: &Cluster, binary: &Path, archive: &Path) -> Result<()> {
    let context = tempfile::tempdir_in(cluster.dir())?;
    let (repository, dir) = (Path::new(REPOSITORY), context.path());
    fs::copy(repository.join("LICENSE"), dir.join("LICENSE"))?;
    // The node takes a second to unpack each few megabytes.
    stdout_of(
        cluster.command("strip").arg(binary).arg("-o").arg(dir.join("proportional-scaler")),
        "",
    )?;

    let mut recipe = fs::read_to_string(repository.join("Dockerfile"))?;
    let libraries = stdout_of(cluster.command("ldd").arg(binary), "")?;
    for (index, library) in
        libraries.split_whitespace().filter(|it| it.starts_with('/')).enumerate()
    {
        fs::copy(library, dir.join(index.to_string()))?;
        recipe += &format!("COPY {index} {library}\n");
    }
    build(cluster, dir, &recipe, OPERATOR, archive)
}

fn build(
    cluster: &Cluster,
    context: &Path,
    recipe: &str,
    name: &str,
    archive: &Path,
) -> Result<()> {
    fs::write(context.join("Dockerfile"), recipe)?;
    let mut buildah = cluster.command("buildah");
    buildah.args(["--storage-driver=vfs", "--root"]).arg(cluster.dir().join("storage"));
    buildah.arg("--runroot").arg(cluster.dir().join("storage-run"));
    buildah.args(["build", "--isolation=chroot", "--pull=never"]);
    buildah.arg(format!("--build-context=build={}", context.display()));
    buildah.arg(format!("--tag=docker-archive:{}:{name}", archive.display()));
    stdout_of(buildah.arg(context), "").context("a real node needs buildah").map(drop)
}
