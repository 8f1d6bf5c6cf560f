#include "host/io/arrow/module.hpp"

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/c/bridge.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/table.h>
#include <arrow/util/thread_pool.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>

namespace smoothcut::columnar {
namespace {

using arrow::Result;
using arrow::Status;
using TablePointer = std::shared_ptr<arrow::Table>;

Result<TablePointer> read_file(std::string_view bytes, bool use_threads, arrow::MemoryPool* pool) {
  const auto file = std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes));
  if (bytes.starts_with("PAR1")) {
    parquet::ReaderProperties checked(pool);
    checked.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties properties(use_threads);
    properties.set_pre_buffer(false);
    parquet::arrow::FileReaderBuilder builder;
    ARROW_RETURN_NOT_OK(builder.Open(file, checked));
    ARROW_ASSIGN_OR_RAISE(const auto reader, builder.memory_pool(pool)->properties(properties)->Build());
    return reader->ReadTable();
  }
  const arrow::ipc::IpcReadOptions options{.memory_pool = pool, .use_threads = use_threads};
  if (bytes.starts_with("ARROW1")) {
    ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchFileReader::Open(file, options));
    return reader->ToTable();
  }
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchStreamReader::Open(file, options));
  return reader->ToTable();
}

Status read(const Request& request, void* stream, std::shared_ptr<const void>& memory) {
  const auto pool =
      std::make_shared<arrow::CappedMemoryPool>(arrow::default_memory_pool(), static_cast<int64_t>(request.most_bytes));
  // Arrow's allocator would keep what the table took, beside the graph that is built from it.
  memory = {pool.get(), [pool](const void* /*same*/) { pool->ReleaseUnused(); }};
  ARROW_RETURN_NOT_OK(arrow::SetCpuThreadPoolCapacity(request.threads));
  std::vector<TablePointer> parts;
  for (const std::string_view bytes : request.files) {
    ARROW_ASSIGN_OR_RAISE(parts.emplace_back(), read_file(bytes, request.threads > 1, pool.get()));
    // Arrow's own formats hold arrays as they lie in memory, and nothing has looked at their offsets yet.
    ARROW_RETURN_NOT_OK(bytes.starts_with("PAR1") ? parts.back()->Validate() : parts.back()->ValidateFull());
  }
  ARROW_ASSIGN_OR_RAISE(const TablePointer table,
                        arrow::ConcatenateTables(parts, {.unify_schemas = parts.size() > 1}, pool.get()));
  return arrow::ExportRecordBatchReader(std::make_shared<arrow::TableBatchReader>(table),
                                        static_cast<ArrowArrayStream*>(stream));
}

Result<std::shared_ptr<arrow::Array>> array_of(const Column& column) {
  if (const auto* integers = std::get_if<Column::Integers>(&column.cells)) {
    arrow::Int64Builder builder;
    for (const int64_t cell : *integers)
      ARROW_RETURN_NOT_OK(cell == Column::kNoInteger ? builder.AppendNull() : builder.Append(cell));
    return builder.Finish();
  }
  if (const auto* floats = std::get_if<Column::Floats>(&column.cells)) {
    arrow::FloatBuilder builder;
    ARROW_RETURN_NOT_OK(builder.AppendValues(floats->data(), std::ssize(*floats)));
    return builder.Finish();
  }
  const auto* texts = std::get_if<Column::Texts>(&column.cells);
  if (texts == nullptr) return Status::NotImplemented("a column of this kind");
  arrow::LargeStringBuilder builder;
  for (const int32_t place : texts->places)
    ARROW_RETURN_NOT_OK(place < 0 ? builder.AppendNull() : builder.Append(texts->values[place]));
  return builder.Finish();
}

Status write_parquet(const Table& table, std::string& bytes) {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (const Column& column : table.columns) {
    ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(), array_of(column));
    fields.push_back(arrow::field(column.name, arrays.back()->type()));
  }
  ARROW_ASSIGN_OR_RAISE(const auto out, arrow::io::BufferOutputStream::Create());
  ARROW_RETURN_NOT_OK(parquet::arrow::WriteTable(
      *arrow::Table::Make(arrow::schema(fields), arrays), arrow::default_memory_pool(), out,
      parquet::DEFAULT_MAX_ROW_GROUP_LENGTH,
      parquet::WriterProperties::Builder().compression(arrow::Compression::SNAPPY)->build()));
  ARROW_ASSIGN_OR_RAISE(const auto written, out->Finish());
  bytes = written->ToString();
  return Status::OK();
}

template <auto Step, class... Arguments>
std::string reason_of(Arguments... arguments) {
  try {
    const Status status = Step(arguments...);
    return status.ok() ? "" : status.CodeAsString() + ": " + status.message().substr(0, status.message().find('\n'));
  } catch (const parquet::ParquetException& error) {
    return error.what();
  }
}

}  // namespace
}  // namespace smoothcut::columnar

const smoothcut::columnar::Module* smoothcut_arrow_module() {
  using namespace smoothcut::columnar;
  static constexpr Module kModule{SMOOTHCUT_VERSION, reason_of<smoothcut::columnar::read>, reason_of<write_parquet>};
  return &kModule;
}
