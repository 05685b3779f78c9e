//! Making a host's identity, and keeping it in a file.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::rand::{SecureRandom, SystemRandom};
use serde::{Deserialize, Serialize};

use super::clock::date;
use super::new_file::fill_or_remove;
use crate::quic::{WebIdentity, tls};
use crate::text::{plain_text, without_mark};
use crate::{Address, Identity, IdentityError, WebInvite};

const FILE_VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 64 * 1024;

impl Identity {
    /// A new identity from the system's randomness.
    pub fn generate() -> Result<Self, IdentityError> {
        let failed = |error: io::Error| IdentityError::Generate(error.to_string());
        let key = random_bytes().map_err(failed)?;
        let secret = random_bytes().map_err(failed)?;
        Self::from_parts(key, secret)
    }

    /// Reads the identity in `path`. If there is no such file,
    /// it makes one that only its owner can read.
    pub fn load_or_create(path: impl AsRef<Path>) -> Result<Self, IdentityError> {
        let path = path.as_ref();
        let failed = |cause| IdentityError::File {
            path: path.to_owned(),
            cause,
        };
        match File::open(path) {
            Ok(file) => {
                let mut bytes = Vec::new();
                file.take(MAX_FILE_BYTES)
                    .read_to_end(&mut bytes)
                    .map_err(failed)?;
                Self::from_json(&bytes).map_err(|cause| IdentityError::Damaged {
                    path: path.to_owned(),
                    cause: plain_text(&cause),
                })
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let identity = Self::generate()?;
                identity.save(path).map_err(failed)?;
                Ok(identity)
            }
            Err(error) => Err(failed(error)),
        }
    }

    /// An invite for browsers to this host at `address`, as of today. It works only while the host
    /// admits browsers, and until it [expires](WebInvite::expires).
    pub fn web_invite(&self, address: impl Into<Address>) -> Result<WebInvite, IdentityError> {
        Ok(WebIdentity::new(self, date())?.invite(address.into()))
    }

    fn save(&self, path: &Path) -> io::Result<()> {
        let [certificate, key, secret] =
            [&self.certificate[..], &self.key, &self.secret].map(|part| STANDARD.encode(part));
        let json = serde_json::to_string_pretty(&Stored {
            v: FILE_VERSION,
            certificate,
            key,
            secret,
        })?;
        fill_or_remove(path, create_private(path)?, |file| {
            writeln!(file, "{json}")?;
            file.sync_all()
        })
    }

    fn from_json(bytes: &[u8]) -> Result<Self, String> {
        let bytes = without_mark(bytes);
        // serde's own message could quote the secret.
        let json: serde_json::Value = serde_json::from_slice(bytes)
            .map_err(|error| format!("line {} is not JSON in UTF-8", error.line()))?;
        if let Some(version) = json["v"]
            .as_u64()
            .filter(|&version| version > FILE_VERSION.into())
        {
            return Err(format!(
                "it has format version {version}, so it needs a newer Backswing"
            ));
        }
        let stored =
            Stored::deserialize(json).map_err(|_| "it needs v, certificate, key and secret")?;
        let decode = |name: &str, text: &str| {
            STANDARD
                .decode(text.trim())
                .map_err(|_| format!("its {name} is not base64"))
        };
        let identity = Self {
            certificate: decode("certificate", &stored.certificate)?,
            key: decode("key", &stored.key)?,
            secret: decode("secret", &stored.secret)?
                .try_into()
                .map_err(|_| "its secret is not 16 bytes")?,
        };
        tls::server(&identity.certificate, &identity.key)
            .map_err(|error| format!("its certificate and key don't work: {error}"))?;
        Ok(identity)
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    v: u32,
    certificate: String,
    key: String,
    secret: String,
}

/// Bytes that nobody can guess.
pub fn random_bytes<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    SystemRandom::new()
        .fill(&mut bytes)
        .map_err(|_| io::Error::other("the system has no randomness to give"))?;
    Ok(bytes)
}

/// Makes a new file for a secret. On Unix only its owner can read it.
fn create_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Invite;

    fn invite_of(identity: Identity) -> Invite {
        identity.invite("host:1".parse::<Address>().unwrap())
    }

    #[test]
    fn a_saved_identity_keeps_its_invites_and_is_private() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("identity.json");
        let first = invite_of(Identity::load_or_create(&path).unwrap());
        assert_eq!(invite_of(Identity::load_or_create(&path).unwrap()), first);
        assert_ne!(invite_of(Identity::generate().unwrap()), first);
        #[cfg(unix)]
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777,
            0o600
        );
    }

    #[test]
    fn a_file_that_is_no_identity_is_refused_and_kept() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mismatched =
            r#"{"v":1,"certificate":"AAAA","key":"AAAA","secret":"AAAAAAAAAAAAAAAAAAAAAA=="}"#;
        for (text, cause) in [
            ("my notes", "line 1"),
            (r#"{"v":2}"#, "newer"),
            (mismatched, "don't work"),
        ] {
            std::fs::write(&file, text).unwrap();
            let message = Identity::load_or_create(&file).err().unwrap().to_string();
            assert!(message.contains(cause), "{message}");
            assert_eq!(std::fs::read_to_string(&file).unwrap(), text);
        }
    }
}
