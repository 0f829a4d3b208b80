// Adapts the OpenAPI description so that Swagger UI shows a file chooser for each operation that takes rows.

const TEXT_MEDIA_TYPE = /^text\/|json$|yaml$|^multipart\//;
const FILE_CONTENT = { schema: { type: "string", format: "binary" } };

/**
 * Marks each binary request body as a file, and adds a media type for a file of any format.
 * @param {Record<string, any>} description It is not modified.
 */
export function addFileUploads(description) {
  const paths = structuredClone(description.paths ?? {});
  for (const operation of Object.values(paths).flatMap(Object.values)) {
    const content = operation.requestBody?.content;
    if (!content?.["text/csv"]) continue;
    for (const mediaType of [...Object.keys(content), "application/octet-stream"]) {
      if (!TEXT_MEDIA_TYPE.test(mediaType)) content[mediaType] = FILE_CONTENT;
    }
  }
  return { ...description, paths };
}
