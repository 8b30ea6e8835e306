//! Where one daemon's files are.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{self, Path, PathBuf};

use directories::ProjectDirs;

/// The shortest `sun_path` among Linux and macOS, less its terminator.
const LONGEST_SOCKET_PATH: usize = 103;

#[derive(Clone, Debug)]
pub struct Home {
    folder: PathBuf,
    /// Set when the platform keeps configuration apart from data.
    config: Option<PathBuf>,
}

impl Home {
    /// The given folder, or the platform's.
    pub fn find(given: Option<&Path>) -> io::Result<Self> {
        if let Some(folder) = given {
            return Ok(Self { folder: path::absolute(folder)?, config: None });
        }
        let platform = ProjectDirs::from("", "", "paveo");
        let platform = platform
            .ok_or_else(|| io::Error::other("this user has no home directory; pass --home"))?;
        Ok(Self { folder: platform.data_dir().into(), config: Some(platform.config_dir().into()) })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// What another process must be given as `--home` to find the same files.
    pub fn given(&self) -> Option<&Path> {
        self.config.is_none().then_some(&self.folder)
    }

    pub fn policy(&self) -> PathBuf {
        self.config.as_ref().unwrap_or(&self.folder).join("policy.yaml")
    }

    /// The copy of a policy that was once in force.
    pub fn kept_policy(&self, hash: &str) -> PathBuf {
        let digits: String =
            hash.chars().skip_while(|c| *c != ':').filter(char::is_ascii_hexdigit).collect();
        self.folder.join("policies").join(digits).with_extension("yaml")
    }

    pub fn log(&self) -> PathBuf {
        self.folder.join("audit.jsonl")
    }

    pub fn snapshot(&self) -> PathBuf {
        self.folder.join("snapshot")
    }

    pub fn secret(&self) -> PathBuf {
        self.folder.join("secret")
    }

    pub fn proxy_token(&self) -> PathBuf {
        self.folder.join("proxy-token")
    }

    pub fn prices(&self) -> PathBuf {
        self.folder.join("prices.jsonl")
    }

    pub fn lock(&self) -> PathBuf {
        self.folder.join("paveo.lock")
    }

    /// The stderr of a daemon that a client started.
    pub fn daemon_output(&self) -> PathBuf {
        self.folder.join("daemon.log")
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.join("paveo.sock")
    }

    /// Gives `use_path` a name for the socket that is short enough to bind or connect to.
    pub fn with_socket<T>(&self, use_path: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
        let socket = self.socket();
        if socket.as_os_str().len() <= LONGEST_SOCKET_PATH || !cfg!(target_os = "linux") {
            return use_path(&socket);
        }
        let folder = File::open(&self.folder)?;
        use_path(format!("/proc/self/fd/{}/paveo.sock", folder.as_raw_fd()).as_ref())
    }

    /// Makes the folder exist, for its owner alone.
    pub fn create(&self) -> io::Result<()> {
        const STICKY: u32 = 0o1000;
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        let meta = fs::metadata(&self.folder)?;
        if meta.uid() != rustix::process::geteuid().as_raw() || meta.mode() & STICKY != 0 {
            return Err(io::Error::other(
                "it is shared or another user's, and a home must be private",
            ));
        }
        if meta.mode() & 0o077 != 0 {
            fs::set_permissions(&self.folder, fs::Permissions::from_mode(0o700))?;
        }
        Ok(())
    }
}
