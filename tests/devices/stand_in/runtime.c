// The C interface of CANN's runtime, as far as npubolt uses it. Each call goes on to npu_stand_in.py in this process.

#include <Python.h>
#include <stdint.h>

typedef struct {
  uint32_t magic, version;
  const void* data;
  uint64_t length;
} rtDevBinary_t;

static int forward(const char* name, const uint64_t* words, size_t bytes) {
  PyGILState_STATE lock = PyGILState_Ensure();
  PyObject* module = PyImport_ImportModule("npu_stand_in");
  PyObject* packed = PyBytes_FromStringAndSize((const char*)words, bytes);
  PyObject* answer = module ? PyObject_CallMethod(module, "call", "sO", name, packed) : NULL;
  if (!answer) PyErr_Print();
  const int code = answer ? PyLong_AsLong(answer) : 507000;
  Py_XDECREF(answer);
  Py_XDECREF(packed);
  Py_XDECREF(module);
  PyGILState_Release(lock);
  return code;
}

#define FORWARD(...)                      \
  const uint64_t words[] = {__VA_ARGS__}; \
  return forward(__func__, words, sizeof words)
#define P(pointer) (uintptr_t)(pointer)

static char message[4096];

const char* aclGetRecentErrMsg(void) { return message; }
const char* aclrtGetSocName(void) { return "Ascend910B4"; }

int aclInit(const char* config) { FORWARD(P(config), P(message), sizeof message); }
int aclrtSetDevice(int32_t device) { FORWARD(device); }
int aclrtResetDevice(int32_t device) { FORWARD(device); }
int aclrtGetCurrentContext(void** context) { FORWARD(P(context)); }
int aclrtSetCurrentContext(void* context) { FORWARD(P(context)); }
int aclrtCreateStream(void** stream) { FORWARD(P(stream)); }
int aclrtDestroyStreamForce(void* stream) { FORWARD(P(stream)); }
int aclrtSynchronizeStreamWithTimeout(void* stream, int32_t milliseconds) { FORWARD(P(stream), milliseconds); }
int aclrtCreateEventWithFlag(void** event, uint32_t flag) { FORWARD(P(event), flag); }
int aclrtDestroyEvent(void* event) { FORWARD(P(event)); }
int aclrtRecordEvent(void* event, void* stream) { FORWARD(P(event), P(stream)); }
int aclrtEventElapsedTime(float* milliseconds, void* start, void* end) { FORWARD(P(milliseconds), P(start), P(end)); }
int aclrtMalloc(void** address, size_t size, int policy) { FORWARD(P(address), size, policy); }
int aclrtFree(void* address) { FORWARD(P(address)); }
int aclrtMemcpy(void* target, size_t room, const void* source, size_t size, int kind) {
  FORWARD(P(target), room, P(source), size, kind);
}
int rtDevBinaryRegister(const rtDevBinary_t* binary, void** handle) {
  FORWARD(binary->magic, binary->version, P(binary->data), binary->length, P(handle));
}
int rtDevBinaryUnRegister(void* handle) { FORWARD(P(handle)); }
int rtFunctionRegister(void* handle, const void* stub, const char* name, const void* symbol, uint32_t mode) {
  FORWARD(P(handle), P(stub), P(name), P(symbol), mode);
}
int rtGetC2cCtrlAddr(uint64_t* address, uint32_t* length) { FORWARD(P(address), P(length)); }
int rtKernelLaunch(const void* stub, uint32_t blocks, void* arguments, uint32_t size, void* shared, void* stream) {
  FORWARD(P(stub), blocks, P(arguments), size, P(shared), P(stream));
}
