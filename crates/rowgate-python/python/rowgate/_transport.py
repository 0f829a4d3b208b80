"""Sends requests to a server, retries 503, and converts error responses to exceptions."""

import time
from itertools import count

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from ._inputs import Inputs
from ._options import OptionPairs
from ._upload import encode_body
from .errors import RowgateError, create_error

MAX_BACKOFF_SECONDS = 30


class Transport:
    def __init__(self, url: str, token: str | None, timeout_seconds: float | None, max_retries: int) -> None:
        self._base_url = url.rstrip("/") + "/v1/"
        self._timeout_seconds, self._max_retries = timeout_seconds, max_retries
        self._token = token
        self.session = requests.Session()
        if token:
            # Unlike a header, `auth` takes precedence over ~/.netrc.
            self.session.auth = self._add_token

    def send_request(self, path: str, query: OptionPairs, inputs: Inputs | None = None) -> requests.Response:
        """Sends a POST of `inputs`, or else a GET. Returns a successful response, or a report with status 422."""
        for retry_count in count():
            response = self._send_once(self._base_url + path, query, inputs)
            if response.status_code != 503 or retry_count >= self._max_retries:
                break
            response.close()
            time.sleep(compute_retry_delay(response, retry_count))
        if response.status_code == 200 or (
            response.status_code == 422 and "Rowgate-Rows" in response.headers
        ):
            return response
        raise convert_error_response(response)

    def _send_once(self, url: str, query: OptionPairs, inputs: Inputs | None) -> requests.Response:
        media_type, chunks = encode_body(inputs) if inputs else (None, None)
        try:
            return self.session.request(
                "POST" if inputs else "GET",
                url,
                params=query,
                data=chunks,
                headers={"Content-Type": media_type} if media_type else {},
                timeout=self._timeout_seconds,
                # A streamed body cannot be sent again to another URL.
                allow_redirects=inputs is None,
                stream=True,
            )
        except (requests.ConnectionError, requests.Timeout) as error:
            raise create_error("unavailable", f"the request to {self._base_url} failed: {error}") from error

    def _add_token(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def compute_retry_delay(response: requests.Response, retry_count: int) -> float:
    try:
        return Retry().parse_retry_after(response.headers["Retry-After"])
    except (KeyError, InvalidHeader):
        return min(2.0**retry_count, MAX_BACKOFF_SECONDS)


def convert_error_response(response: requests.Response) -> RowgateError:
    if response.headers.get("Content-Type", "").startswith("application/problem+json"):
        problem = response.json()
        faults = [(fault["path"], fault["message"]) for fault in problem.get("faults", [])]
        return create_error(problem.get("code", "internal"), problem.get("detail", response.reason), faults)
    # A proxy has responded.
    codes = {401: "unauthorized", 403: "forbidden", 413: "limit_exceeded"} | dict.fromkeys(
        (502, 503, 504), "unavailable"
    )
    message = f"the server responded with {response.status_code} {response.reason}: {response.text[:200]}"
    return create_error(codes.get(response.status_code, "internal"), message)
