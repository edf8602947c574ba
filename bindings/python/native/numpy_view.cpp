// The one file that calls NumPy: https://numpy.org/doc/stable/reference/c-api/
#include "bindings/python/native/numpy_view.hpp"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include <cstdint>
#include <cstring>
#include <memory>
#include <new>

// NOLINTBEGIN(performance-no-int-to-ptr)
namespace omnizarr::python {
namespace {

PyArrayObject* as_ndarray(nb::handle object) {
  if (!is_ndarray(object)) throw nb::type_error("expected a NumPy array");
  return reinterpret_cast<PyArrayObject*>(object.ptr());
}

/// Calls `visit` with the address of each element, in C order.
template <class Visit>
void visit_elements(PyArrayObject* array, int axis, char* first, const Visit& visit) {
  if (axis == PyArray_NDIM(array)) return visit(first);
  const npy_intp stride = PyArray_STRIDE(array, axis);
  for (npy_intp i = 0; i < PyArray_DIM(array, axis); ++i) {
    visit_elements(array, axis + 1, first + i * stride, visit);
  }
}

/// Works like visit_elements() for a StringDType, and holds the lock of its allocator meanwhile.
template <class Visit>
void visit_strings(PyArrayObject* array, const Visit& visit) {
  const std::unique_ptr<npy_string_allocator, void (*)(npy_string_allocator*)> allocator(
      NpyString_acquire_allocator(
          reinterpret_cast<PyArray_StringDTypeObject*>(PyArray_DESCR(array))),
      NpyString_release_allocator);
  visit_elements(array, 0, PyArray_BYTES(array), [&](char* element) {
    visit(allocator.get(), reinterpret_cast<npy_packed_static_string*>(element));
  });
}

std::vector<std::string> strings_in(PyArrayObject* array) {
  std::vector<std::string> strings;
  strings.reserve(static_cast<std::size_t>(PyArray_SIZE(array)));
  if (PyArray_TYPE(array) == NPY_VSTRING) {
    visit_strings(array, [&](npy_string_allocator* allocator, npy_packed_static_string* packed) {
      npy_static_string text{};
      if (NpyString_load(allocator, packed, &text) < 0) throw std::bad_alloc();
      strings.emplace_back(std::string_view(text.buf, text.size));
    });
    return strings;
  }
  visit_elements(array, 0, PyArray_BYTES(array), [&](const char* element) {
    PyObject* const item = *reinterpret_cast<PyObject* const*>(element);
    if (item == nullptr || !nb::isinstance<nb::bytes>(item)) {
      PyErr_Format(PyExc_TypeError, "found %R, expected bytes", item != nullptr ? item : Py_None);
      throw nb::python_error();
    }
    strings.push_back(from_text(item));
  });
  return strings;
}

void store_strings(const std::vector<std::string>& strings, PyArrayObject* array) {
  auto next = strings.begin();
  if (PyArray_TYPE(array) == NPY_VSTRING) {
    visit_strings(array, [&](npy_string_allocator* allocator, npy_packed_static_string* packed) {
      if (NpyString_pack(allocator, packed, next->data(), next->size()) < 0) throw std::bad_alloc();
      ++next;
    });
    return;
  }
  visit_elements(array, 0, PyArray_BYTES(array), [&](char* element) {
    nb::bytes item(next->data(), next->size());
    nb::handle(std::exchange(*reinterpret_cast<PyObject**>(element), item.release().ptr()))
        .dec_ref();
    ++next;
  });
}

}  // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

bool is_ndarray(nb::handle object) { return PyArray_Check(object.ptr()) != 0; }

nb::object empty_ndarray(const Shape& shape, nb::handle dtype) {
  const std::vector<npy_intp> lengths(shape.begin(), shape.end());
  PyObject* const array = PyArray_Empty(static_cast<int>(lengths.size()), lengths.data(),
                                        reinterpret_cast<PyArray_Descr*>(dtype.inc_ref().ptr()), 0);
  if (array == nullptr) throw nb::python_error();
  return nb::steal(array);
}

std::vector<std::int64_t> positions_in(nb::handle ndarray) {
  const nb::object packed =
      nb::steal(PyArray_FROMANY(ndarray.ptr(), NPY_INT64, 1, 1, NPY_ARRAY_CARRAY_RO));
  if (!packed.is_valid()) throw nb::python_error();
  PyArrayObject* const array = as_ndarray(packed);
  const auto* const first = static_cast<const std::int64_t*>(PyArray_DATA(array));
  return {first, first + PyArray_DIM(array, 0)};
}

NumpyView::NumpyView(nb::object ndarray, const BoundArray& array, Use use)
    : ndarray_(std::move(ndarray)) {
  PyArrayObject* const values = as_ndarray(ndarray_);
  auto* const expected = reinterpret_cast<PyArray_Descr*>(array.dtype.ptr());
  if (PyArray_EquivTypes(PyArray_DESCR(values), expected) == 0) {
    PyErr_Format(PyExc_TypeError, "found an array of %R, expected %R", PyArray_DESCR(values),
                 expected);
    throw nb::python_error();
  }
  if (use == Use::destination && PyArray_FailUnlessWriteable(values, "out") < 0) {
    throw nb::python_error();
  }
  const int rank = PyArray_NDIM(values);
  view_.data_type = array.type;
  view_.shape.assign(PyArray_DIMS(values), PyArray_DIMS(values) + rank);
  if (!array.type.is_variable_length()) {
    view_.data = PyArray_DATA(values);
    view_.byte_strides.assign(PyArray_STRIDES(values), PyArray_STRIDES(values) + rank);
    return;
  }
  strings_ = use == Use::source ? strings_in(values)
                                : std::vector<std::string>(element_count(view_.shape));
  view_.data = strings_.data();
}

nb::object NumpyView::finish() {
  if (!strings_.empty()) store_strings(std::exchange(strings_, {}), as_ndarray(ndarray_));
  return ndarray_;
}

}  // namespace omnizarr::python
// NOLINTEND(performance-no-int-to-ptr)
