using System;
using System.IO;
using System.Management.Automation;
using System.Threading;
using Microsoft.Management.Infrastructure;

namespace Practice;

// A task is a file in Tasks. The lab's server runs it while run\NAME.task exists, and removes that file at its end.

public sealed record TaskAction(string Execute, string Arguments, string WorkingDirectory);
public sealed record TaskPrincipal(string UserId, string LogonType, string RunLevel, string Privileges = "");
public sealed record TaskTrigger(bool AtStartup);
public sealed record TaskSettings(bool DisallowStartIfOnBatteries, TimeSpan ExecutionTimeLimit, int Priority);
public enum TaskState { Unknown, Disabled, Queued, Ready, Running }

[Cmdlet("New", "ScheduledTaskAction")]
public sealed class NewScheduledTaskAction : PSCmdlet
{
    [Parameter(Mandatory = true, Position = 0)] public string Execute { get; set; }
    [Parameter(Position = 1), ValidateNotNullOrEmpty] public string Argument { get; set; } = "";
    [Parameter(Position = 2), ValidateNotNullOrEmpty] public string WorkingDirectory { get; set; } = "";

    protected override void ProcessRecord() => WriteObject(new TaskAction(Execute, Argument, WorkingDirectory));
}

[Cmdlet("New", "ScheduledTaskPrincipal")]
public sealed class NewScheduledTaskPrincipal : PSCmdlet
{
    [Parameter(Mandatory = true, Position = 0)] public string UserId { get; set; }
    [Parameter, ValidateSet("None", "Password", "S4U", "Interactive", "Group", "ServiceAccount", "InteractiveOrPassword")]
    public string LogonType { get; set; } = "Interactive";
    [Parameter, ValidateSet("Limited", "Highest")] public string RunLevel { get; set; } = "Limited";
    [Parameter] public string[] RequiredPrivilege { get; set; } = [];

    protected override void ProcessRecord() =>
        WriteObject(new TaskPrincipal(UserId, LogonType, RunLevel, string.Join(',', RequiredPrivilege)));
}

[Cmdlet("New", "ScheduledTaskTrigger")]
public sealed class NewScheduledTaskTrigger : PSCmdlet
{
    [Parameter(Mandatory = true)] public SwitchParameter AtStartup { get; set; }

    protected override void ProcessRecord() => WriteObject(new TaskTrigger(AtStartup));
}

[Cmdlet("New", "ScheduledTaskSettingsSet")]
public sealed class NewScheduledTaskSettingsSet : PSCmdlet
{
    [Parameter] public SwitchParameter AllowStartIfOnBatteries { get; set; }
    [Parameter] public SwitchParameter DontStopIfGoingOnBatteries { get; set; }
    [Parameter] public SwitchParameter DontStopOnIdleEnd { get; set; }
    [Parameter] public SwitchParameter StartWhenAvailable { get; set; }
    [Parameter] public SwitchParameter WakeToRun { get; set; }
    [Parameter] public TimeSpan ExecutionTimeLimit { get; set; } = TimeSpan.FromDays(3);
    [Parameter, ValidateSet("IgnoreNew")] public string MultipleInstances { get; set; }
    [Parameter, ValidateRange(0, 10)] public int Priority { get; set; } = 7;

    protected override void ProcessRecord() =>
        WriteObject(new TaskSettings(!AllowStartIfOnBatteries, ExecutionTimeLimit, Priority));
}

public abstract class TaskCmdlet : PSCmdlet
{
    protected const string Folder = @"C:\Practice\Tasks\";

    [Parameter(Position = 1), ValidateSet(@"\")] public string TaskPath { get; set; }

    protected bool IsDenied => Array.IndexOf(Machine.List("denied_cmdlets"), MyInvocation.MyCommand.Name) >= 0;

    protected static string Running(string name) => @"C:\Practice\run\" + name + ".task";

    protected static PSObject Describe(string name) => Machine.Row(
        "TaskName", name, "TaskPath", @"\", "State", File.Exists(Running(name)) ? TaskState.Running : TaskState.Ready);

    protected bool Exists(string name)
    {
        if (File.Exists(Folder + name)) return true;
        WriteError(CimError.Of("系统找不到指定的文件。", NativeErrorCode.NotFound, "0x80070002", ErrorCategory.ObjectNotFound, name));
        return false;
    }
}

[Cmdlet("Register", "ScheduledTask")]
public sealed class RegisterScheduledTask : TaskCmdlet
{
    [Parameter(Mandatory = true, Position = 0)] public string TaskName { get; set; }
    [Parameter(Mandatory = true)] public TaskAction Action { get; set; }
    [Parameter] public TaskPrincipal Principal { get; set; } = new(Environment.UserName, "Interactive", "Limited");
    [Parameter] public TaskSettings Settings { get; set; } = new(true, TimeSpan.FromDays(3), 7);
    [Parameter] public TaskTrigger Trigger { get; set; } = new(false);
    [Parameter] public string Description { get; set; }
    [Parameter] public SwitchParameter Force { get; set; }

    protected override void ProcessRecord()
    {
        using var turn = new Turn();
        bool system = Principal.UserId.ToUpperInvariant() is "SYSTEM" or @"NT AUTHORITY\SYSTEM" or "S-1-5-18";
        if (!Machine.Is("elevated") || IsDenied)
            WriteError(Machine.Denied(TaskName));
        else if (TaskName.IndexOfAny(Path.GetInvalidFileNameChars()) >= 0)
            WriteError(CimError.Of("参数错误。", NativeErrorCode.InvalidParameter, "0x80070057", ErrorCategory.InvalidArgument, TaskName));
        else if (File.Exists(Folder + TaskName) && !Force)
            WriteError(CimError.Of("当文件已存在时，无法创建该文件。", NativeErrorCode.AlreadyExists, "0x800700b7", ErrorCategory.ResourceExists, TaskName));
        else
        {
            File.WriteAllLines(Folder + TaskName,
            [
                "command=\"" + Action.Execute.Trim('"') + "\" " + Action.Arguments,
                "directory=" + Action.WorkingDirectory,
                "system=" + system,
                "user=" + Principal.UserId,
                "privileges=" + Principal.Privileges,
                "at_startup=" + Trigger.AtStartup,
                "seconds=" + (long)Settings.ExecutionTimeLimit.TotalSeconds,
                "needs_mains=" + Settings.DisallowStartIfOnBatteries,
                "needs_logon=" + (!system && Principal.LogonType == "Interactive"),
            ]);
            WriteObject(Describe(TaskName));
        }
    }
}

[Cmdlet("Get", "ScheduledTask")]
public sealed class GetScheduledTask : TaskCmdlet
{
    [Parameter(Position = 0)] public string TaskName { get; set; } = "*";

    protected override void ProcessRecord()
    {
        if (WildcardPattern.ContainsWildcardCharacters(TaskName) || Exists(TaskName))
            foreach (string file in Directory.GetFiles(Folder, TaskName)) WriteObject(Describe(Path.GetFileName(file)));
    }
}

[Cmdlet("Start", "ScheduledTask")]
public sealed class StartScheduledTask : TaskCmdlet
{
    [Parameter(Mandatory = true, Position = 0, ValueFromPipelineByPropertyName = true)] public string TaskName { get; set; }

    protected override void ProcessRecord()
    {
        using var turn = new Turn();
        if (!Exists(TaskName) || File.Exists(Running(TaskName))) return;
        // As on Windows, a task whose conditions are not met does not run, and nothing says so.
        string task = File.ReadAllText(Folder + TaskName);
        if (task.Contains("needs_logon=True") || (task.Contains("needs_mains=True") && Machine.Is("on_battery"))) return;
        File.WriteAllText(Running(TaskName) + ".new", task);
        File.Move(Running(TaskName) + ".new", Running(TaskName));
    }
}

[Cmdlet("Stop", "ScheduledTask")]
public sealed class StopScheduledTask : TaskCmdlet
{
    [Parameter(Mandatory = true, Position = 0, ValueFromPipelineByPropertyName = true)] public string TaskName { get; set; }

    protected override void ProcessRecord()
    {
        if (!Exists(TaskName)) return;
        string request = Running(TaskName) + ".stop";
        using (new Turn()) File.WriteAllText(request, "");
        for (int i = 0; i < 200 && File.Exists(Running(TaskName)); i++) Thread.Sleep(50);
        using (new Turn()) File.Delete(request);
    }
}

/// <summary>Asks for confirmation unless told not to, and leaves a running instance alone.</summary>
[Cmdlet("Unregister", "ScheduledTask", SupportsShouldProcess = true, ConfirmImpact = ConfirmImpact.High)]
public sealed class UnregisterScheduledTask : TaskCmdlet
{
    [Parameter(Mandatory = true, Position = 0, ValueFromPipelineByPropertyName = true)] public string TaskName { get; set; }

    protected override void ProcessRecord()
    {
        using var turn = new Turn();
        if (IsDenied) WriteError(Machine.Denied(TaskName));
        else if (Exists(TaskName) && ShouldProcess(TaskName)) File.Delete(Folder + TaskName);
    }
}
