/* Creates an array through the C API, writes it, appends to it, reads parts of it back and
 * validates it. It leaves c_round_trip.zarr in the current folder.
 *
 *   cc -std=c99 c_round_trip.c $(pkg-config --cflags --libs omnizarr-c) */
#include <omnizarr/omnizarr.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 6, COLUMNS = 8 };

static const char* const path = "c_round_trip.zarr";

static void check(oz_status status) {
  if (status == OZ_OK) return;
  fprintf(stderr, "omnizarr: %s\n", oz_last_error());
  exit(EXIT_FAILURE);
}

static void expect(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "wrong: %s\n", what);
  exit(EXIT_FAILURE);
}

static void write_array(void) {
  const int64_t shape[] = {ROWS - 1, COLUMNS};
  const int64_t chunks[] = {4, 4};
  const oz_array_options options = {.struct_size = sizeof options,
                                    .flags = OZ_OVERWRITE,
                                    .data_type = "int32",
                                    .rank = 2,
                                    .shape = shape,
                                    .chunks = chunks,
                                    .codecs = "zstd:level=3",
                                    .dimension_names = "[\"time\", \"x\"]"};
  int32_t values[ROWS][COLUMNS];
  for (int row = 0; row < ROWS; ++row) {
    for (int column = 0; column < COLUMNS; ++column) values[row][column] = 10 * row + column;
  }

  oz_node* array = NULL;
  check(oz_create_array(path, &options, &array));
  check(oz_array_write(array, NULL, values, (ROWS - 1) * sizeof values[0], NULL));
  check(oz_array_append(array, 0, 1, values[ROWS - 1], sizeof values[0], NULL));
  check(oz_node_update_attributes(array, "{\"units\": \"K\"}"));
  oz_node_free(array);
}

static void read_array(void) {
  oz_node* array = NULL;
  check(oz_open(path, NULL, &array));
  int64_t shape[OZ_MAX_RANK];
  size_t rank = 0;
  check(oz_array_shape(array, shape, OZ_MAX_RANK, &rank));
  expect(rank == 2 && shape[0] == ROWS && shape[1] == COLUMNS, "the shape");

  int32_t values[ROWS * COLUMNS];
  check(oz_array_read(array, NULL, values, sizeof values, NULL));
  for (int i = 0; i < ROWS * COLUMNS; ++i)
    expect(values[i] == 10 * (i / COLUMNS) + i % COLUMNS, "the values");

  /* The last row and the first, every third column, as doubles. */
  const int64_t rows[] = {-1, 0};
  const oz_io_options as_doubles = {
      .struct_size = sizeof as_doubles, .flags = OZ_CAST_EXACT, .data_type = "float64"};
  oz_selection* selection = NULL;
  check(oz_selection_new(&selection));
  check(oz_selection_add_list(selection, rows, 2));
  check(oz_selection_add_range(selection, 0, OZ_OPEN_END, 3));
  double part[2][3];
  check(oz_array_read(array, selection, part, sizeof part, &as_doubles));
  expect(part[0][2] == 56 && part[1][1] == 3, "the selected values");
  oz_selection_free(selection);

  expect(oz_array_read(array, NULL, part, sizeof part, NULL) == OZ_INVALID_ARGUMENT, "the status");
  printf("A buffer of the wrong size is refused: %s\n", oz_last_error());

  oz_text* attributes = NULL;
  check(oz_node_attributes(array, &attributes));
  printf("The attributes are %s\n", oz_text_data(attributes));
  oz_text_free(attributes);
  oz_node_free(array);
}

int main(void) {
  write_array();
  read_array();
  int32_t valid = 0;
  check(oz_validate(path, NULL, &valid, NULL));
  expect(valid, "the validation");
  printf("omnizarr %s wrote and read %s\n", oz_version(), path);
  return EXIT_SUCCESS;
}
