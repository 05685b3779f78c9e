//! The file that a long job's result goes to.
//! It is checked first, and costs the user no other file.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;

pub(crate) struct ResultFile {
    path: PathBuf,
    /// How an earlier result begins, if one may be replaced.
    mark: Option<&'static str>,
}

impl ResultFile {
    /// A file that must not exist yet.
    pub fn new(path: PathBuf) -> anyhow::Result<Self> {
        Self { path, mark: None }.checked()
    }

    /// A file that begins with `mark`, and may replace another that does.
    pub fn marked(path: PathBuf, mark: &'static str) -> anyhow::Result<Self> {
        Self {
            path,
            mark: Some(mark),
        }
        .checked()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, contents: &[u8]) -> anyhow::Result<()> {
        // Asked again, because the job took a while.
        let replaces = self.holds_a_result()?;
        self.write_whole(contents, replaces)
            .with_context(|| self.failure())
    }

    /// The file gets its name last, so a full disk leaves none, and spares an earlier result.
    fn write_whole(&self, contents: &[u8], replaces: bool) -> io::Result<()> {
        // Through a link, it is the file that is replaced.
        let path = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        let create = |path: &Path| File::create_new(path);
        let mut staged = tempfile::Builder::new().make_in(folder_of(&path), create)?;
        let file = staged.as_file_mut();
        file.write_all(self.mark.unwrap_or_default().as_bytes())?;
        file.write_all(contents)?;
        if replaces {
            staged.persist(path)?;
        } else {
            staged.persist_noclobber(path)?;
        }
        Ok(())
    }

    fn checked(self) -> anyhow::Result<Self> {
        let folder = folder_of(&self.path);
        if !folder.is_dir() {
            anyhow::bail!("{}: there is no folder {folder:?}", self.failure());
        }
        if !self.holds_a_result()? {
            // Only trying tells whether a folder can be written to.
            tempfile::tempfile_in(folder).with_context(|| self.failure())?;
        }
        Ok(self)
    }

    /// False if there is nothing at the path, and an error if something else is.
    fn holds_a_result(&self) -> anyhow::Result<bool> {
        let Self { path, mark } = self;
        let unreadable = || format!("can't look at {path:?}");
        let metadata = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            found => found.with_context(unreadable)?,
        };
        let Some(mark) = mark else {
            anyhow::bail!("{path:?} already exists, and is left alone; name another");
        };
        let mut start = Vec::new();
        if metadata.is_file() {
            let read = File::open(path)
                .and_then(|file| file.take(mark.len() as u64).read_to_end(&mut start));
            read.with_context(unreadable)?;
        }
        if start != mark.as_bytes() {
            anyhow::bail!(
                "{path:?} was not written by this command, and is left alone; name another"
            );
        }
        Ok(true)
    }

    fn failure(&self) -> String {
        format!("can't write {:?}", self.path)
    }
}

fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}
