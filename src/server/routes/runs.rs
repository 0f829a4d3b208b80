//! The routes of run history. Those of a schema and those of a dataset differ only in their paths.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use rowgate_core::message;
use rowgate_core::schema::DriftMetric;
use rowgate_engine::DriftStatus;
use serde::Serialize;
use utoipa::ToSchema;

use super::pagination::{parse_page_size, truncate_page};
use crate::server::openapi::{NameParameter, RunBody, RunIdParameter, RunListParameters, RunReadParameters};
use crate::server::request::{ParameterError, PathName, PathRunId, Query, RequestScope};
use crate::server::response::{ApiError, build_facets};
use crate::server::state::SharedState;
use crate::store::{MetricFilter, Run, RunFilter, Subject, SubjectKind};

const LIST_PARAMETER_NAMES: [&str; 10] =
    ["from", "to", "run_date", "passed", "drift", "metric", "column", "table", "limit", "after"];

#[derive(Serialize, ToSchema)]
pub struct RunPage {
    runs: Vec<Run>,
    /// The `after` of the next page, or null on the last page.
    next: Option<String>,
}

/// The parts of a request that every route here needs.
pub struct HistoryRequest {
    state: SharedState,
    scope: Arc<RequestScope>,
    name: String,
    uri: Uri,
}

impl FromRequestParts<SharedState> for HistoryRequest {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &SharedState) -> Result<Self, Response> {
        let (PathName(name), Extension(scope)) =
            <(PathName, Extension<Arc<RequestScope>>)>::from_request_parts(parts, state).await?;
        Ok(Self { state, scope, name, uri: parts.uri.clone() })
    }
}

impl HistoryRequest {
    async fn list_runs(&self, kind: SubjectKind) -> Result<Json<RunPage>, ApiError> {
        let query = Query::parse(&self.uri, &LIST_PARAMETER_NAMES)?;
        let (filter, page_size) = (parse_run_filter(&query)?, parse_page_size(&query)?);
        let metric_filter = parse_metric_filter(&query)?;
        let (history, context) = (&self.state.history, &self.scope.context);
        let subject = Subject { kind, name: &self.name };
        history.check_subject_exists(subject).await?;
        let mut entries = history.list_runs(context, subject, &filter, page_size + 1).await?;
        let next = truncate_page(&mut entries, page_size).map(|(cursor, _)| cursor.to_string());
        let mut runs: Vec<_> = entries.into_iter().map(|(_, run)| run).collect();
        if let Some(metric_filter) = metric_filter {
            for run in &mut runs {
                history.load_metrics(context, subject, run, metric_filter.clone()).await?;
            }
        }
        Ok(Json(RunPage { runs, next }))
    }

    async fn get_run(&self, kind: SubjectKind, id: &str) -> Result<Response, ApiError> {
        let query = Query::parse(&self.uri, &["as", "table"])?;
        let is_openlineage = query.parse_choice("as", [("openlineage", ())])?.is_some();
        let table = query.get_text("table");
        if table.is_some() && !is_openlineage {
            return Err(
                ParameterError::MissingDependency { name: "table", dependency: "as=openlineage" }.into()
            );
        }
        let run =
            self.state.history.get_run(&self.scope.context, Subject { kind, name: &self.name }, id).await?;
        if let Some(table) = table.filter(|&name| run.tables.iter().all(|table| table.name != name)) {
            let cause = message!("the run has no table {table:?}");
            return Err(ParameterError::InvalidValue { name: "table".to_owned(), cause }.into());
        }
        Ok(if is_openlineage {
            Json(build_facets(&run, table)).into_response()
        } else {
            Json(run).into_response()
        })
    }

    async fn set_accepted(
        &self,
        kind: SubjectKind,
        id: &str,
        is_accepted: bool,
    ) -> Result<StatusCode, ApiError> {
        Query::parse(&self.uri, &[])?;
        self.state.history.set_accepted(Subject { kind, name: &self.name }, id, is_accepted).await?;
        Ok(StatusCode::NO_CONTENT)
    }
}

fn parse_run_filter(query: &Query<'_>) -> Result<RunFilter, ApiError> {
    let parse_cursor = |text: &str| {
        let cause = message!("expected the `next` of a page of runs, got {text:?}");
        text.parse().map_err(|()| ParameterError::InvalidValue { name: "after".to_owned(), cause })
    };
    let run_date = query.parse_date("run_date")?;
    Ok(RunFilter {
        from: query.parse_date("from")?.max(run_date),
        to: query.parse_date("to")?.into_iter().chain(run_date).min(),
        passed: query.parse_boolean("passed")?,
        drift_status: query.parse_choice("drift", DriftStatus::ALL)?,
        after: query.get_text("after").map(parse_cursor).transpose()?,
    })
}

fn parse_metric_filter(query: &Query<'_>) -> Result<Option<MetricFilter>, ApiError> {
    let [table, column] = ["table", "column"].map(|name| query.get_text(name).map(str::to_owned));
    match (query.parse_choice("metric", DriftMetric::ALL)?, query.find_present_name(&["table", "column"])) {
        (None, Some(name)) => Err(ParameterError::MissingDependency { name, dependency: "metric" }.into()),
        (metric, _) => Ok(metric.map(|metric| MetricFilter { metric, table, column })),
    }
}

/// Defines the four handlers under the paths of one kind of subject.
macro_rules! define_routes {
    ($module:ident, $kind:ident, paths: [$runs:tt, $run:tt, $accept:tt],
        operations: [$list_id:tt, $get_id:tt, $accept_id:tt, $withdraw_id:tt]) => {
        pub mod $module {
            use super::*;

            /// List runs
            ///
            /// The runs are ordered by descending `run_date`, and within a date from newest to oldest.
            #[utoipa::path(get, path = $runs, operation_id = $list_id, tag = "runs",
                params(NameParameter, RunListParameters),
                responses(
                    (status = 200, description = "One page.", body = RunPage),
                    (status = 400, description = "A parameter is invalid."),
                    (status = 404, description = "The schema or dataset does not exist."),
                ))]
            pub async fn list_runs(request: HistoryRequest) -> Result<Json<RunPage>, ApiError> {
                request.list_runs(SubjectKind::$kind).await
            }

            /// Read a run
            #[utoipa::path(get, path = $run, operation_id = $get_id, tag = "runs",
                params(NameParameter, RunIdParameter, RunReadParameters),
                responses(
                    (status = 200, description = "The run with its statistics and metrics, or its facets.",
                        body = RunBody),
                    (status = 400, description = "A parameter is invalid."),
                    (status = 404, description = "The run does not exist, or has expired."),
                ))]
            pub async fn get_run(request: HistoryRequest, id: PathRunId) -> Result<Response, ApiError> {
                request.get_run(SubjectKind::$kind, &id.0).await
            }

            /// Accept a run as normal
            ///
            /// Its anomalies become the new normal for later runs, and a retry with the same input passes.
            #[utoipa::path(post, path = $accept, operation_id = $accept_id, tag = "runs",
                params(NameParameter, RunIdParameter),
                responses(
                    (status = 204, description = "The run is accepted."),
                    (status = 404, description = "The run does not exist, or has expired."),
                ))]
            pub async fn accept_run(request: HistoryRequest, id: PathRunId) -> Result<StatusCode, ApiError> {
                request.set_accepted(SubjectKind::$kind, &id.0, true).await
            }

            /// Withdraw the acceptance of a run
            #[utoipa::path(delete, path = $accept, operation_id = $withdraw_id, tag = "runs",
                params(NameParameter, RunIdParameter),
                responses(
                    (status = 204, description = "The run is not accepted."),
                    (status = 404, description = "The run does not exist, or has expired."),
                ))]
            pub async fn withdraw_acceptance(request: HistoryRequest, id: PathRunId) -> Result<StatusCode, ApiError> {
                request.set_accepted(SubjectKind::$kind, &id.0, false).await
            }
        }
    };
}

define_routes!(schema, Schema,
    paths: ["/v1/schemas/{name}/runs", "/v1/schemas/{name}/runs/{id}", "/v1/schemas/{name}/runs/{id}/accept"],
    operations: ["list_schema_runs", "get_schema_run", "accept_schema_run", "withdraw_schema_run_acceptance"]);

define_routes!(dataset, Dataset,
    paths: ["/v1/datasets/{name}/runs", "/v1/datasets/{name}/runs/{id}", "/v1/datasets/{name}/runs/{id}/accept"],
    operations: ["list_dataset_runs", "get_dataset_run", "accept_dataset_run", "withdraw_dataset_run_acceptance"]);
