//! The files of `migrations/`, embedded in the binary.
//!
//! `sqlx::migrate!` would list them, but its proc macro compiles both database drivers a second time.

use sqlx::SqlStr;
use sqlx::migrate::{Migration, MigrationType, Migrator};

/// The version, description and SQL text of each file named `VERSION_DESCRIPTION.sql`.
const MIGRATIONS: &[(i64, &str, &str)] = &[
    (1, "schemas", include_str!("../../migrations/0001_schemas.sql")),
    (2, "lists", include_str!("../../migrations/0002_lists.sql")),
    (3, "changes", include_str!("../../migrations/0003_changes.sql")),
    (4, "datasets", include_str!("../../migrations/0004_datasets.sql")),
    (5, "runs", include_str!("../../migrations/0005_runs.sql")),
];

pub fn create_migrator() -> Migrator {
    let migrations = MIGRATIONS.iter().map(|&(version, description, sql)| {
        Migration::new(version, description.into(), MigrationType::Simple, SqlStr::from_static(sql), false)
    });
    Migrator::with_migrations(migrations.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn embedded_migrations_equal_the_migrations_directory() {
        let directory = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("migrations");
        let list_checksums = |migrator: Migrator| -> Vec<_> {
            migrator.iter().map(|migration| (migration.version, migration.checksum.to_vec())).collect()
        };
        assert_eq!(
            list_checksums(create_migrator()),
            list_checksums(Migrator::new(directory).await.unwrap())
        );
    }
}
