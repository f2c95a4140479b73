using System;
using System.Threading;

namespace Practice;

/// <summary>Windows takes changes to ACLs, tasks and rules one at a time. Here they are files, so users take turns.</summary>
sealed class Turn : IDisposable
{
    // The stand-in installers hold the same mutex while they add a line to a file.
    readonly Mutex mutex = new(false, @"Global\PracticeAppend");

    public Turn()
    {
        try { mutex.WaitOne(); }
        catch (AbandonedMutexException) { } // Its holder was ended, and the turn is ours.
    }

    public void Dispose()
    {
        mutex.ReleaseMutex();
        mutex.Dispose();
    }
}
