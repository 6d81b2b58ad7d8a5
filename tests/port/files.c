// Files, imports and the `os` module, on the PC's files.
//
// /rom and /sdcard are folders of the current one. A file in /rom is mapped, as VfsRom's are: it
// lies outside the heap, at any alignment, and lends its bytes through the buffer protocol.
#include "machine.h"
#include "py/builtin.h"
#include "py/lexer.h"
#include "py/mperrno.h"
#include "py/runtime.h"
#include "py/stream.h"
#include "semihosting.h"

typedef struct {
    mp_obj_base_t base;
    int handle;  // -1 once closed
    mp_off_t position;
    const uint8_t *mapped;
    size_t mapped_size;
} File;

static bool within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return !strncmp(path, folder, length) && (!path[length] || path[length] == '/');
}

static const char *host_path(const char *path) {
    return path + (within(path, "/rom") || within(path, "/sdcard"));
}

static int checked(int result) {
    if (result < 0) mp_raise_OSError(HOST(SYS_ERRNO, 0, 0, 0));
    return result;
}

// The size of a file, or -1.
static int size_of(const char *path) {
    int handle = host_open(host_path(path), OPEN_READ);
    if (handle < 0) return -1;
    int size = HOST(SYS_FLEN, handle, 0, 0);
    HOST(SYS_CLOSE, handle, 0, 0);
    return size;
}

mp_import_stat_t mp_import_stat(const char *path) {
    if (size_of(path) < 0) return MP_IMPORT_STAT_NO_EXIST;
    char *itself = strcat(strcpy(alloca(strlen(path) + 3), path), "/.");
    return size_of(itself) < 0 ? MP_IMPORT_STAT_FILE : MP_IMPORT_STAT_DIR;
}

// The ROM is a list of [size, path, NUL, bytes], to which a file is added when first opened.
static void map(File *file, const char *path) {
    uint8_t *entry = rom_start;
    size_t size;
    while (entry[4] && strcmp((char *)entry + 4, path)) {
        memcpy(&size, entry, 4);
        entry += 5 + strlen((char *)entry + 4) + size;
    }
    file->mapped = entry + 5 + strlen(path);
    file->mapped_size = size = HOST(SYS_FLEN, file->handle, 0, 0);
    if (entry[4]) return;
    if (file->mapped + size + 5 > rom_end) mp_raise_OSError(MP_ENOSPC);
    memcpy(entry, &size, 4);
    strcpy((char *)entry + 4, path);
    HOST(SYS_READ, file->handle, file->mapped, size);
}

static mp_uint_t transfer(File *file, int call, const void *bytes, mp_uint_t size, int *error) {
    if (HOST(SYS_SEEK, file->handle, file->position, 0) < 0) {
        *error = MP_EBADF;
        return MP_STREAM_ERROR;
    }
    size -= HOST(call, file->handle, bytes, size);
    file->position += size;
    return size;
}

static mp_uint_t file_read(mp_obj_t self, void *bytes, mp_uint_t size, int *error) {
    return transfer(MP_OBJ_TO_PTR(self), SYS_READ, bytes, size, error);
}

static mp_uint_t file_write(mp_obj_t self, const void *bytes, mp_uint_t size, int *error) {
    return transfer(MP_OBJ_TO_PTR(self), SYS_WRITE, bytes, size, error);
}

static mp_uint_t file_ioctl(mp_obj_t self, mp_uint_t request, uintptr_t argument, int *error) {
    File *file = MP_OBJ_TO_PTR(self);
    if (request == MP_STREAM_SEEK) {
        struct mp_stream_seek_t *seek = (void *)argument;
        if (seek->whence == MP_SEEK_CUR) seek->offset += file->position;
        if (seek->whence == MP_SEEK_END)
            seek->offset += checked(HOST(SYS_FLEN, file->handle, 0, 0));
        file->position = seek->offset;
    } else if (request == MP_STREAM_CLOSE && file->handle >= 0) {
        HOST(SYS_CLOSE, file->handle, 0, 0);
        file->handle = -1;
    }
    return 0;
}

static mp_int_t file_buffer(mp_obj_t self, mp_buffer_info_t *buffer, mp_uint_t flags) {
    const File *file = MP_OBJ_TO_PTR(self);
    *buffer = (mp_buffer_info_t){(void *)file->mapped, file->mapped_size, 'B'};
    return !file->mapped || flags != MP_BUFFER_READ;
}

static const mp_rom_map_elem_t file_table[] = {
    {MP_ROM_QSTR(MP_QSTR_read), MP_ROM_PTR(&mp_stream_read_obj)},
    {MP_ROM_QSTR(MP_QSTR_readinto), MP_ROM_PTR(&mp_stream_readinto_obj)},
    {MP_ROM_QSTR(MP_QSTR_readline), MP_ROM_PTR(&mp_stream_unbuffered_readline_obj)},
    {MP_ROM_QSTR(MP_QSTR_write), MP_ROM_PTR(&mp_stream_write_obj)},
    {MP_ROM_QSTR(MP_QSTR_seek), MP_ROM_PTR(&mp_stream_seek_obj)},
    {MP_ROM_QSTR(MP_QSTR_tell), MP_ROM_PTR(&mp_stream_tell_obj)},
    {MP_ROM_QSTR(MP_QSTR_close), MP_ROM_PTR(&mp_stream_close_obj)},
    {MP_ROM_QSTR(MP_QSTR___del__), MP_ROM_PTR(&mp_stream_close_obj)},
    {MP_ROM_QSTR(MP_QSTR___enter__), MP_ROM_PTR(&mp_identity_obj)},
    {MP_ROM_QSTR(MP_QSTR___exit__), MP_ROM_PTR(&mp_stream___exit___obj)},
};
static MP_DEFINE_CONST_DICT(file_methods, file_table);

static const mp_stream_p_t binary_stream = {file_read, file_write, file_ioctl, false};
static const mp_stream_p_t text_stream = {file_read, file_write, file_ioctl, true};
static MP_DEFINE_CONST_OBJ_TYPE(binary_file, MP_QSTR_FileIO, MP_TYPE_FLAG_ITER_IS_STREAM, buffer,
                                file_buffer, protocol, &binary_stream, locals_dict, &file_methods);
static MP_DEFINE_CONST_OBJ_TYPE(text_file, MP_QSTR_TextIOWrapper, MP_TYPE_FLAG_ITER_IS_STREAM,
                                protocol, &text_stream, locals_dict, &file_methods);

static File *open_file(const char *path, const char *mode) {
    int flags = strchr(mode, 'w') ? OPEN_WRITE : strchr(mode, 'a') ? OPEN_APPEND : OPEN_READ;
    if (strchr(mode, '+')) flags |= OPEN_UPDATE;
    if (flags && within(path, "/rom")) mp_raise_OSError(MP_EROFS);
    if (mp_import_stat(path) == MP_IMPORT_STAT_DIR) mp_raise_OSError(MP_EISDIR);
    int handle = checked(host_open(host_path(path), flags));
    File *file = mp_obj_malloc_with_finaliser(File, strchr(mode, 'b') ? &binary_file : &text_file);
    *file = (File){.base = file->base, .handle = handle};
    if (flags & OPEN_APPEND) file->position = HOST(SYS_FLEN, handle, 0, 0);
    if (within(path, "/rom")) map(file, path);
    return file;
}

mp_obj_t mp_builtin_open(size_t count, const mp_obj_t *arguments, mp_map_t *keywords) {
    const char *mode = count > 1 ? mp_obj_str_get_str(arguments[1]) : "r";
    return MP_OBJ_FROM_PTR(open_file(mp_obj_str_get_str(arguments[0]), mode));
}
MP_DEFINE_CONST_FUN_OBJ_KW(mp_builtin_open_obj, 1, mp_builtin_open);

// An import reads through a small buffer, as a board's file system does.
typedef struct {
    File *file;
    uint8_t at, end, bytes[58];
} Reader;

static mp_uint_t read_byte(void *data) {
    Reader *reader = data;
    if (reader->at == reader->end) {
        int error;
        reader->at = 0;
        reader->end = transfer(reader->file, SYS_READ, reader->bytes, sizeof reader->bytes, &error);
    }
    return reader->end ? reader->bytes[reader->at++] : MP_READER_EOF;
}

static void close_reader(void *data) {
    mp_stream_close(MP_OBJ_FROM_PTR(((Reader *)data)->file));
    m_del_obj(Reader, data);
}

void mp_reader_new_file(mp_reader_t *reader, qstr path) {
    Reader *state = m_new0(Reader, 1);
    state->file = open_file(qstr_str(path), "rb");
    *reader = (mp_reader_t){state, read_byte, close_reader};
}

mp_lexer_t *mp_lexer_new_from_file(qstr path) {
    mp_reader_t reader;
    mp_reader_new_file(&reader, path);
    return mp_lexer_new(path, reader);
}

static mp_obj_t os_stat(mp_obj_t name) {
    const char *path = mp_obj_str_get_str(name);
    mp_obj_t fields[10];
    for (int i = 0; i < 10; i++) fields[i] = MP_OBJ_NEW_SMALL_INT(0);
    fields[6] = MP_OBJ_NEW_SMALL_INT(checked(size_of(path)));
    fields[0] = MP_OBJ_NEW_SMALL_INT(mp_import_stat(path) == MP_IMPORT_STAT_DIR ? 0x4000 : 0x8000);
    return mp_obj_new_tuple(10, fields);
}
static MP_DEFINE_CONST_FUN_OBJ_1(os_stat_obj, os_stat);

static mp_obj_t os_remove(mp_obj_t name) {
    const char *path = host_path(mp_obj_str_get_str(name));
    checked(HOST(SYS_REMOVE, path, strlen(path), 0));
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(os_remove_obj, os_remove);

static mp_obj_t os_rename(mp_obj_t old_name, mp_obj_t new_name) {
    const char *old = host_path(mp_obj_str_get_str(old_name));
    const char *new = host_path(mp_obj_str_get_str(new_name));
    uintptr_t arguments[] = {(uintptr_t)old, strlen(old), (uintptr_t)new, strlen(new)};
    checked(host_call(SYS_RENAME, arguments));
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_2(os_rename_obj, os_rename);

// Semihosting knows no folders, so the PC's shell is asked. The path goes in a file, to stay text.
static void ask_shell(const char *command, mp_obj_t name, int error) {
    const char *path = host_path(mp_obj_str_get_str(name));
    int handle = checked(host_open("../question", OPEN_WRITE));
    HOST(SYS_WRITE, handle, path, strlen(path));
    HOST(SYS_CLOSE, handle, 0, 0);
    if (HOST(SYS_SYSTEM, command, strlen(command), 0)) mp_raise_OSError(error);
}

static mp_obj_t os_mkdir(mp_obj_t name) {
    ask_shell("xargs -0 mkdir -- <../question 2>/dev/null", name, MP_EEXIST);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(os_mkdir_obj, os_mkdir);

static mp_obj_t os_listdir(size_t count, const mp_obj_t *arguments) {
    mp_obj_t name = count ? arguments[0] : MP_OBJ_NEW_QSTR(MP_QSTR__dot_);
    ask_shell("xargs -0 ls -A -- <../question >../answer 2>/dev/null", name, MP_ENOENT);
    mp_obj_t file = MP_OBJ_FROM_PTR(open_file("../answer", "r"));
    mp_obj_t text = mp_call_function_1(MP_OBJ_FROM_PTR(&mp_stream_read_obj), file);
    mp_stream_close(file);
    return mp_call_function_0(mp_load_attr(text, MP_QSTR_splitlines));
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(os_listdir_obj, 0, 1, os_listdir);

static const mp_rom_map_elem_t os_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR_os)},
    {MP_ROM_QSTR(MP_QSTR_listdir), MP_ROM_PTR(&os_listdir_obj)},
    {MP_ROM_QSTR(MP_QSTR_mkdir), MP_ROM_PTR(&os_mkdir_obj)},
    {MP_ROM_QSTR(MP_QSTR_remove), MP_ROM_PTR(&os_remove_obj)},
    {MP_ROM_QSTR(MP_QSTR_rename), MP_ROM_PTR(&os_rename_obj)},
    {MP_ROM_QSTR(MP_QSTR_rmdir), MP_ROM_PTR(&os_remove_obj)},
    {MP_ROM_QSTR(MP_QSTR_stat), MP_ROM_PTR(&os_stat_obj)},
};
static MP_DEFINE_CONST_DICT(os_globals, os_table);
const mp_obj_module_t os_module = {{&mp_type_module}, (mp_obj_dict_t *)&os_globals};
MP_REGISTER_MODULE(MP_QSTR_os, os_module);
