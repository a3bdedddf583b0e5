/* The one function of Windows 10's bcryptprimitives.dll that Rust's standard library imports. Wine 8.0 lacks the file. */
#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count)
{
    return count <= MAXDWORD && RtlGenRandom(bytes, (ULONG)count);
}
